<?php
// Hands each request to the test's origin, with the client, scheme and host as PHP sees them.
$secure = ($_SERVER['HTTPS'] ?? '') === 'on' && $_SERVER['SERVER_PORT'] === '443' && $_SERVER['REQUEST_SCHEME'] === 'https';
$body = file_get_contents('http://ORIGIN' . $_SERVER['REQUEST_URI'], false, stream_context_create(['http' => [
    'method' => $_SERVER['REQUEST_METHOD'],
    'content' => file_get_contents('php://input'),
    'ignore_errors' => true,
    'header' => [
        'Content-Type: text/plain',
        'Host: ' . $_SERVER['HTTP_HOST'],
        'Server-Name: ' . $_SERVER['SERVER_NAME'],
        'Via: ' . ($_SERVER['HTTP_VIA'] ?? ''),
        'X-Forwarded-For: ' . $_SERVER['REMOTE_ADDR'],
        'X-Forwarded-Proto: ' . ($secure ? 'https' : 'http'),
        'X-Forwarded-Host: ' . ($_SERVER['HTTP_X_FORWARDED_HOST'] ?? ''),
    ],
]]));
http_response_code((int) explode(' ', $http_response_header[0])[1]);
echo $body;
