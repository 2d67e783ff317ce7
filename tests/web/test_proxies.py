"""What reverse proxies, load balancers and uptime monitors send."""

import socket

import httpx
import pytest

SITES = [
    ("example.org:443", "https://example.org", 200),
    ("example.org:80", "http://example.org", 200),
    ("mapped.example:80", "https://mapped.example", 200),
    ("example.org", "https://example.org:443", 200),
    ("example.org", "https://example.org:8443", 200),
    ("example.org:8443", "https://example.org:8443", 200),
    ("Example.ORG.:443", "https://example.org.", 200),
    ("127.0.0.1:9330", "https://example.org", 200),
    ("localhost:443", "https://localhost", 200),
    ("[::1]:80", "http://[::1]", 200),
    ("mapped.example:8080", "https://mapped.example", 200),
    ("mapped.example:8080", "http://mapped.example:3000", 403),
    ("example.org:9330", "https://example.org", 403),
    ("example.org:8443", "https://example.org:9443", 403),
    ("example.org:443", "https://other.example", 403),
    ("example.org:443", "https://example.org.other.example", 403),
    ("example.org:443", "null", 403),
    ("example.org:443", "http://example.org", 403),
    ("example.org:443", "https://example.org:8443", 403),
    ("localhost:80", "http://localhost:3000", 403),
    ("localhost", "http://localhost:3000", 403),
    ("other.example:443", "https://other.example", 403),
]


@pytest.mark.slow
def test_a_site_is_the_same_however_a_proxy_spells_it(open_api, home):
    http = open_api(home, allowed_host=["example.org", "mapped.example:443"]).http
    assert [
        (host, origin, http.get("/healthz", headers={"Host": host, "Origin": origin}).status_code)
        for host, origin, _ in SITES
    ] == SITES
    assert "https://example.org" in http.get("/docs", headers={"Host": "example.org:443"}).text


def test_a_redirect_stays_behind_the_proxy(open_api, home):
    http = open_api(home, base_path="/hermes").http
    answer = http.get("/api/memory/?limit=1", follow_redirects=False)
    assert answer.headers["location"] == "/hermes/api/memory?limit=1"


def test_a_monitor_can_ask_with_head_and_without_a_host(serve):
    server = serve()
    for path in "/healthz", "/", "/api/memory", "/docs", "/metrics", "/api/nothing":
        head, get = server.http.head(path), server.http.get(path)
        assert (head.status_code, head.content) == (get.status_code, b""), path
        assert head.headers["content-type"] == get.headers["content-type"]
    with socket.create_connection(("127.0.0.1", httpx.URL(server.url).port), 30) as connection:
        connection.sendall(b"HEAD /healthz HTTP/1.0\r\n\r\n")
        answer = connection.makefile("rb").read()
    assert answer.startswith(b"HTTP/1.1 200")
    assert answer.endswith(b"\r\n\r\n")


def test_head_needs_the_token_wherever_get_does(open_api, home):
    http = open_api(home, token="a-long-token", base_path="/hermes").http
    paths = "/hermes/healthz", "/healthz", "/hermes/api/memory", "/hermes/"
    assert [http.head(path).status_code for path in paths] == [200, 200, 401, 401]
