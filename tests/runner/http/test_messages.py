"""The light request and response must behave as httpx's own do."""

import httpx

from judgemeter.runner.http.messages import Post, Route, WholeResponse


def test_a_post_is_a_whole_request_to_any_transport():
    seen = []
    transport = httpx.MockTransport(lambda request: seen.append(request) or httpx.Response(200))
    route = Route("http://127.0.0.1/v1/chat?v=2", {"X-Key": "k"})
    for body in (b"first", b"second"):
        transport.handle_request(Post(route, body))
    assert [(one.method, one.url.raw_path, one.headers["x-key"], one.content) for one in seen] == [
        ("POST", b"/v1/chat?v=2", "k", b"first"),
        ("POST", b"/v1/chat?v=2", "k", b"second"),
    ]
    assert route.head == b"POST /v1/chat?v=2 HTTP/1.1\r\nX-Key: k\r\n"


def test_a_response_has_its_headers_without_those_of_the_encoded_body():
    response = WholeResponse(429, {b"Retry-After": b"3", b"Content-Encoding": b"gzip"}, b'{"a": 1}')
    assert response.headers.get("retry-after") == "3"
    assert dict(response.headers) == {"retry-after": "3"}
    assert (response.is_success, response.json(), response.read()) == (False, {"a": 1}, b'{"a": 1}')
