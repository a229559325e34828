<?php
// A site with a session and a form. Each page says how it was asked for.
switch (strtok($_SERVER['REQUEST_URI'], '?')) {
case '/robots.txt':
	exit("User-agent: *\nDisallow: /private/\nDisallow: /repo/diff\n");
case '/favicon.ico':
case '/cgit.css':
case '/cgit.js':
	exit;
case '/private/image':
	header('Content-Type: image/svg+xml');
	exit('<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>');
case '/private/part':
	exit('part');
case '/private/moved':
	header('Location: /new', true, 307);
	exit;
case '/private/export':
	header('Content-Type: text/plain');
	exit('exported');
case '/cookies':
	exit($_SERVER['HTTP_COOKIE'] ?? '');
case '/login':
	setcookie('strict', '1', ['samesite' => 'Strict', 'path' => '/']);
	break;
default:
	// Like most sites, it starts a session for whoever seems to have none.
	if (!isset($_COOKIE['strict'])) {
		setcookie('strict', 'guest', ['samesite' => 'Strict', 'path' => '/']);
	}
}
$query = isset($_GET['strict-session']) ? '?strict-session' : '';
session_start($query ? ['name' => 'STRICTSESSID', 'cookie_samesite' => 'Strict'] : []);
$_SESSION['token'] ??= bin2hex(random_bytes(8));
$_SESSION['views'] = ($_SESSION['views'] ?? 0) + 1;
$seen = [
	$_SERVER['REQUEST_METHOD'] . ':' . $_SERVER['REQUEST_URI'],
	'views=' . $_SESSION['views'],
	'from=' . ($_SERVER['HTTP_SEC_FETCH_SITE'] ?? 'unsaid'),
	'referrer=' . (parse_url($_SERVER['HTTP_REFERER'] ?? '', PHP_URL_HOST) ?? 'no'),
	'strict=' . ($_COOKIE['strict'] ?? 'no'),
];
if (($_POST['token'] ?? '') === $_SESSION['token']) {
	$seen[] = 'saved=' . $_POST['note'];
}
?>
<!DOCTYPE html>
<meta charset="utf-8">
<title>Origin</title>
<h1>Origin</h1>
<a href="/private/next">next</a>
<pre><?= htmlspecialchars(implode("\n", $seen)) ?></pre>
<form method="post" action="/private/save<?= $query ?>">
<input type="hidden" name="token" value="<?= $_SESSION['token'] ?>">
<textarea name="text"></textarea>
<button name="note" value="żółw &amp; co">Save</button>
</form>
