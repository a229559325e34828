// Gets each URL with got-scraping's defaults, and prints its status.
// The arguments are the library's folder, and then the URLs.
import { createHash } from "node:crypto";
import { pathToFileURL } from "node:url";

// The library draws its headers with Math.random. This makes every run draw the same ones.
let draws = 0;
Math.random = () => createHash("sha256").update(String(draws++)).digest().readUInt32BE() / 2 ** 32;

const [folder, ...urls] = process.argv.slice(2);
const { gotScraping } = await import(pathToFileURL(folder + "/dist/index.js"));
for (const url of urls) {
	console.log((await gotScraping(url)).statusCode);
}
