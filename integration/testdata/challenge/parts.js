// The body of an async function that loads disallowed URLs in each way that a page can, and reports what came.
const event = (target, name) => new Promise((resolve, reject) => {
	target.addEventListener(name, resolve);
	target.addEventListener("error", () => reject(new Error(`${target} failed`)));
});
const embed = async (tag, src) => {
	const element = Object.assign(document.createElement(tag), { src });
	document.body.append(element);
	await event(element, "load");
	return element;
};
const xhr = new XMLHttpRequest();
xhr.open("GET", "/private/part");
xhr.send();
await event(xhr, "load");
const socket = new WebSocket(location.origin.replace("http", "ws") + "/private/socket");
const message = await event(socket, "message");
const frame = await embed("iframe", "/private/framed");
return [
	"fetch=" + await (await fetch("/private/part")).text(),
	"xhr=" + xhr.responseText,
	"socket=" + message.data,
	"image=" + (await embed("img", "/private/image")).naturalWidth,
	"frame=" + frame.contentDocument.title,
].join(" ");
