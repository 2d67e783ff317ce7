"""What is taken for a secret. Keys are put together here, so that no scanner reports them."""

import json
import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_watch.core.paging import encode_cursor
from hermes_watch.masking import MASK, mask, masked_lines, masked_start

R = "Zq7Xw3Lp9Vt2Nb8Kd4Hs6Jm1Fg5Rc0YeUa7Oi3Pz"
PEM_BODY = "\n".join([R + R[:24], R[::-1] + R[:24], "Zq7Xw3=="])
PEM = "-----BEGIN RSA PRIVATE" + " KEY-----\n{}\n-----END RSA PRIVATE KEY-----"

# Each is a text, and the secret that goes in its gap.
SECRETS = [
    *(
        ("Use {} now.", prefix + R)
        for prefix in ("sk-", "sk-ant-api03-", "sk-or-v1-", "sk_live_", "ghp_", "github_pat_",
                       "xoxb-12-", "hf_", "AIza", "gsk_", "glpat-", "fc-")
    ),
    ("{}", "AKIA" + "Q7XW3LP9VT2NB8KD"),
    ("钥匙是{}。", "sk-" + R),
    ("first\n{}", "sk-" + R),
    ("-{}", "sk-" + R),
    ("jwt {}", f"eyJ{R}.eyJ{R}.{R}"),
    ("https://api.telegram.org/bot123456789:{}/getMe", "AA" + R[:33]),
    ("https://hooks.slack.com/services/T01/B02/{}", R[:24]),
    ("curl -H 'Authorization: Bearer {}' x", R),
    ("sent bearer {}.", "abc123def456"),
    ("Authorization: Basic {}", "dXNlcjpwYXNz"),
    ("Cookie: {}", f"sid={R}; theme=dark"),
    ("x-api-key: {}", R),
    ("curl -s -u ada:{} https://example.com", "hunter2"),
    ("postgres://ada:{}@db:5432/app", "p@ss:w0rd"),
    ("redis://:{}@db", "hunter"),
    ("https://{}@github.com/a/b", R),
    ("https://example.com/?page=2&key={}&q=tides", R),
    ("https://example.com/?access_token={}&q=tides", "abcdef12"),
    ("https://example.com/a?X-Amz-Signature={}", R),
    ("DEBUG=1\nOPENROUTER_API_KEY={}\nPORT=80", "plainword"),
    ("FAL_KEY={}", "abcd:efgh"),
    ("KEY={}", R),
    ("API_KEY_WORK={}", R),
    ("AWS_SECRET_ACCESS_KEY={}", "/" + R + "/x+"),
    ("DB_PASSWORD={}", "pa(ss[w0rd&!"),
    ('export DB_PASS="{}"', "two words"),
    ("PGPASSWORD={} psql", "1234"),
    ("Server=db;Pwd={};Port=1", "hunter2"),
    ("password={}", "hunter"),
    ("smtp:\n  password: {}\n  port: 25", "hunter"),
    ("api_key: '{}'", "abcdefgh"),
    ('{"clientSecret": "{}", "n": 1}', "abc def"),
    ('env["GH_TOKEN"] = "{}"', R),
    ("**API key:** {}", R),
    ("My password is {}.", "hunter2"),
    ("run --api-key {} --fast", R),
    ("run --password={} --fast", "hunter2"),
    ('["run", "--token", "{}"]', R),
    ("hermes config set NAME_API_KEY {}", "abcd1234"),
    ("hermes config set model.api_key {} && ls", "abcd1234"),
    ("aws configure set aws_secret_access_key {}", R),
    ("npm config set //example.com/:_authToken {}", "abcd1234"),
    ("set -gx FAL_KEY {}", "abcd1234"),
    ("setx DB_PASSWORD {}", "hunter"),
    ("gh secret set DEPLOY_TOKEN --body {}", R),
    ("machine example.com login ada password {}", "hunter"),
    ("machine db\n  login ada\n  password {}\n", "hunter2"),
    ("smtp://ada@example.com:{}@mail.example.com:587", "hunter2"),
    ("postgres://ada:{}@db/app", "ab/cd+ef"),
    ("postgres://ada:{}@db/app", "$a@b/c"),
    ('{"Cookie": "{}", "n": 1}', f"sid={R}; theme=dark"),
    ('{"cookies": {"sid": "{}"}}', R),
    ('{"cookies": [{"name": "sid", "value": "{}", "domain": "example.com"}]}', R),
    ("curl -b '{}' x", f"sid={R}"),
    ("curl --user=ada:{} x", "hunter2"),
    ("curl -uada:{} x", "hunter2"),
    ("mysql -u root -p{} app", "hunter2"),
    ("sshpass -p '{}' ssh db", "hunter2"),
    ('api_key: str = "{}"', "abcd1234"),
    ("const password: string = '{}';", "hunter"),
    ('token: Optional[str] = "{}"', "abcd1234"),
    ("<password>{}</password>", "two words"),
    ('<add key="ApiKey" value="{}"/>', "abcd1234"),
    ("<key>API_TOKEN</key>\n<string>{}</string>", "abcd1234"),
    ("CREATE USER ada WITH PASSWORD '{}';", "hunter"),
    ("CREATE USER ada IDENTIFIED BY '{}';", "hunter"),
    ("- name: DB_PASSWORD\n  value: {}\n- name: PORT", "hunter2"),
    ('{"name": "FAL_KEY", "value": "{}"}', "abcd1234"),
    ("GITHUB_PAT={}", "abcd1234"),
    ("API key：{}", "abcd1234"),
    ("密码：{}，谢谢", "hunter2"),
    ("我的密钥是 {}", "abcd1234"),
    ("我的 API key 是 {}", R),
    ("here is the api key {} thanks", R),
    ("Here is the API key for the shop:\n\n{}", R.lower()),
    ("password: {}", "{x7(Kq'p\"2&a=Z"),
    ("@@ -3 +3 @@\n-{}\n", R + R[:24]),
    ("@@ -3 +3 @@\n+{}\n", R + R[:30]),
    (PEM, PEM_BODY),
    (PEM, f"Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,{R[:32]}\n\n{PEM_BODY}"),
    (PEM.partition("\n-----END")[0], PEM_BODY),
]  # fmt: skip

READABLE = [
    "max_tokens=4096 total_tokens: 123456789 MAX_TOKENS=100000 token_count=12 tokens=~12,000",
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8, sha256=" + "ab12" * 16,
    "20260105_120000_a1b2c3 call_Zq7Xw3Lp9Vt2Nb8Kd4Hs6Jm1 toolu_01Zq7Xw3Lp9Vt2Nb8Kd4Hs6J",
    "123e4567-e89b-12d3-a456-426614174000 fc_68af4030592c81938ec0a5fbab4a3e9f",
    "session_key=agent:main:telegram:dm:123456789 cache_key=9fceb02d0ae598e95dc970b7",
    '{"key": "9fceb02d0ae598e95dc970b7", "next_page_token": "Zq7Xw3Lp9Vt2Nb8Kd4"}',
    "/home/ada/task-sk-notes/risk-assessment-20260105/keys/token.json PWD=/srv/app2026/releases",
    "sk-learn-pipeline-tutorial hf_hub_download npm_config_registry anthropic/claude-sonnet-4-5",
    "https://example.com:8080/a@b?q=token&page=2 git@github.com:a/b.git ssh://git@host/repo",
    "http://localhost:3000?mail=ada@example.com https://ada:${PASSWORD}@host",
    "The secret: patience. Invalid token: expired. The password is wrong. Bearer authentication.",
    "API_KEY=$API_KEY TOKEN=${TOKEN} password=<password> api_key: null SECRET= X_TOKEN=your-token",
    'api_key = os.environ["KEY"]; token=get_token(); connect(password=password, token=self.token)',
    'def login(password: str, token: Optional[str] = None):',
    'input("Password: ") if token == "abc123" else None',
    "TOKEN_FILE=run/secrets/token2026 api_key_env: OPENAI_API_KEY author: Ada2026 bypass=always",
    "Files start with -----BEGIN PRIVATE" + " KEY----- and go on in base64.",
    'agent.api_key = current_api_key\ncredentials: GraphCredentials\n{"token": pool_token}',
    "docker run -u 1000:1000 image; 3 passed: test_token_refresh_2026",
    "Set OPENAI_API_KEY environment variable. Set the token first. The login and password fields.",
    "docker run --user=1000:1000 --user node:node docker://alpine:latest http://localhost:PORT/a",
    "http://[::1]:8080/ http://host:{port}/ git+ssh://git@github.com:a/b.git http://host:80.",
    "password = base64.b64decode(text); password: Optional[str]; password: ${DB_PASSWORD:-x}",
    "The token for session 20260105_120000_a1b2c3 expired. 密码：请联系管理员 <token>, sk-learn...",
]  # fmt: skip


@pytest.mark.parametrize(("text", "secret"), SECRETS)
def test_a_secret_is_masked_and_nothing_else_also_inside_json(text, secret):
    whole, masked = text.replace("{}", secret), text.replace("{}", MASK)
    assert mask(whole) == masked
    assert mask(masked) == masked
    arguments = [json.dumps({"command": each}, ensure_ascii=False) for each in (whole, masked)]
    assert mask(arguments[0]) == arguments[1]


@pytest.mark.parametrize(("text", "secret"), SECRETS)
def test_no_cut_leaves_a_part_of_it(text, secret):
    whole, start = text.replace("{}", secret), text.index("{}")
    for most in range(start + 1, start + len(secret) + 1):
        assert masked_start(whole, most) == text[:start] + MASK


@pytest.mark.parametrize("text", READABLE)
def test_ordinary_text_stays_readable(text):
    assert mask(text) == text
    assert mask(json.dumps([text])) == json.dumps([text])


def test_a_private_key_is_masked_line_by_line():
    lines = ["Keep this.", *PEM.format(PEM_BODY).split("\n"), "And this."]
    assert masked_lines(lines) == [*lines[:2], MASK, MASK, MASK, *lines[-2:]]


@given(st.lists(st.text(string.printable) | st.integers() | st.none()))
def test_a_cursor_is_never_taken_for_a_secret(key):
    assert mask(cursor := encode_cursor(tuple(key))) == cursor


@pytest.mark.slow
@given(st.text(), st.text())
def test_a_key_is_found_whatever_surrounds_it(before, after):
    assert R not in mask(f"{before} sk-{R} {after}")


@pytest.mark.parametrize("text", ["password: {}\nport: 25", "DB_PASSWORD={}", "密码：{}"])
def test_generated_passwords_are_masked(text):
    chance, signs = random.Random(1), string.ascii_letters + string.digits + string.punctuation
    passwords = ["".join(chance.choices(signs, k=chance.randint(12, 24))) for _ in range(1000)]
    readable = [
        each
        for each in passwords
        if any(each[at : at + 6] in mask(text.format(each)) for at in range(len(each) - 5))
    ]
    assert len(readable) <= 15, readable


@pytest.mark.parametrize("mark", ["", "...", "…"])
@pytest.mark.parametrize(
    ("before", "secret"),
    [
        ("Dump postgres://ada:", R),
        ("Dump smtp://ada@example.com:", R),
        ("Use ", f"sk-{R}"),
        ("Use ", f"sk-ant-api03-{R}"),
        ("password: ", R),
        (PEM.partition("\n")[0] + " ", R),
    ],
)
def test_a_secret_that_hermes_has_cut_is_masked(before, secret, mark):
    for most in range(len(secret) - len(R) + 8, len(secret)):
        assert R[:4] not in mask(before + secret[:most] + mark)
