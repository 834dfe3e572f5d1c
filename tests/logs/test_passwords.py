import pytest
from hypothesis import given
from hypothesis import strategies as st

from boundmem.config import CaptureConfig
from boundmem.logs.overlap import Overlap, Verdict
from boundmem.logs.turn import TOOL_CHARS, cleaned, new_turn
from boundmem.logs.turns import TurnLog
from boundmem.store.screen import objection
from tests.support.basics import cases, random_token

LEET = "trombone".translate(str.maketrans("oe", "03"))
DATED = "maria" + str(2019)
WORD = "sword" + "fish"
SIGNED = f"{random_token(4)}!#{random_token(4, 1)}"

# Only a password stands here, so even a word is one.
PLACES = [
    "mysql -u root -p{}",
    "Run `/usr/bin/mysqldump -h db -P 3306 -p{} shop`.",
    'mariadb -e "select 1; select 2" \\\n  -p{} shop',
    "mysql -p'{}' shop",
    "export PGPASSWORD={}",
    "PGPASSWORD={} psql -h db",
    "It is DB_PASSWORD={}.",
    'docker run -e "MYSQL_ROOT_PASSWORD={}" mysql',
    "MYSQL_PWD={}; ls",
    "SMTP_PASS={}",
    "DB_PASSWORD_PROD={}",
    "    POSTGRES_PASSWORD: {}\n    POSTGRES_DB: shop",
    'password = "{}"',
    'password: str = "{}"',
    "connect(user='ana', passwd='{}')",
    'os.environ["DB_PASSWORD"] = "{}"',
    '{{"dbPassword":"{}","port":1}}',
    '{{\\"password\\": \\"{}\\"}}',
    "'password' => '{}',",
    "sshpass -p {} ssh -p 2222 nas",
    "sshpass -p{} scp a nas:",
    "redis-cli -h cache -a {} ping",
    "mongosh -u ana -p {}",
    "docker login -u ana -p {} registry",
    "sqlcmd -U sa -P {}",
    "curl -u ana:{} localhost",
    "tool --password={} run",
    "tool --db-password {} --verbose",
    "postgres://ana:{}@db/shop",
    "CREATE USER ana IDENTIFIED BY '{}';",
]
# A word here may be a variable, a type or prose.
DOUBTFUL_PLACES = [
    "db_password={}",
    "password: {}",
    "DB_PASSWORD = {}",
    "Server=db;Pwd={};Database=shop",
    "/login?user_pwd={}&next=home",
    "tool --password {} run",
]
KEPT = [
    "DB_PASSWORD=$SECRET",
    'DB_PASSWORD="${DB_PASSWORD:-}"',
    "DB_PASSWORD=$(cat /run/secrets/db)",
    "DB_PASSWORD=`pass show db`",
    "DB_PASSWORD: ${{ secrets.DB }}",
    "DB_PASSWORD=%SECRET%",
    "DB_PASSWORD=<password>",
    "DB_PASSWORD=<your password>",
    "DB_PASSWORD=your-password-here",
    "DB_PASSWORD=********",
    "DB_PASSWORD=...",
    "DB_PASSWORD=\nDB_USER=ana",
    'DB_PASSWORD=""',
    'DB_PASSWORD=os.environ["DB"]',
    "DB_PASSWORD = os.getenv('DB', '')",
    "DB_PASSWORD=settings.db",
    "DB_PASSWORD=None",
    "DB_PASSWORD: SecretStr",
    "DB_PASSWORD: not set",
    "DB_PASSWORD_FILE=/run/secrets/db",
    "PASSWORD_MIN_LENGTH=12",
    "REQUIRE_PASSWORD=true",
    "FIRST_PASS=1 PWD=/srv OLDPWD=/tmp",
    "connect(user=user, password=password)",
    "connect(password=value, port=5432)",
    "connect(password=password2)",
    "password = b64decode(raw)",
    "password = form.cleaned_data['password1']",
    "password: process.env.DB_PASSWORD!,",
    "password: Option<String>,",
    "password: &'a str",
    "def login(password: str, tries: int = 3):",
    'if password == "": ask()',
    'getpass("Password: "), print("done")',
    'url = "password="+value+"&next"',
    'f"password={value}"',
    'password: "{{ vault_db }}"',
    'type={hidden ? "password" : "text"}',
    '"password": "Enter your password"',
    "Forgot password: click the link.",
    "ana ALL=(ALL) NOPASSWD: /usr/bin/apt",
    "/etc/passwd: 2048 bytes",
    "mysql -u root -p shop",
    'mysql -u root -p"$MYSQL_PWD" -P3306',
    "mysql -p<password>",
    "mysql shop < dump.sql && mkdir -pv out",
    "docker run --name mysql -p3306:3306 mysql",
    "find /var/lib/mysql -type f -print",
    "sshpass -e ssh -p 2222 nas",
    "sshpass -p is visible in ps",
    "redis-cli -a $REDIS_PASSWORD ping",
    "docker run --name mongo -p 27017:27017 mongo",
    "docker login --password-stdin registry",
    "The --password flag is unsafe, and --password takes a value.",
    "  --password TEXT  What to log in with",
    "psql --no-password shop",
    "tool --password --verbose",
    "https://example.org:8443/@ana",
]


@pytest.mark.parametrize("password", [random_token(12), LEET, DATED, SIGNED, WORD], ids=range(5))
@pytest.mark.parametrize("place", PLACES)
def test_a_password_is_redacted_where_only_one_stands(place, password):
    assert cleaned(place.format(password), "user") == place.format("[redacted]").strip()


@pytest.mark.parametrize("place", DOUBTFUL_PLACES)
def test_where_code_may_stand_a_password_needs_a_digit_or_a_sign(place):
    for password in (LEET, DATED, SIGNED):
        assert cleaned(place.format(password), "user") == place.format("[redacted]")
    assert WORD in cleaned(place.format(WORD), "user")


@pytest.mark.parametrize("password", [f"{WORD} and {LEET}", f"{LEET};x=&(", f"${LEET}", f'{LEET}"{WORD}'])
def test_a_quoted_password_goes_whole(password):
    assert cleaned(f"mysql -p'{password}' shop", "user") == "mysql -p'[redacted]' shop"


def test_no_generated_password_passes_for_a_placeholder():
    kept = {cleaned(f"mysql -p{random_token(12, seed)}", "user") for seed in range(5000)}
    assert kept == {"mysql -p[redacted]"}


@pytest.mark.parametrize("text", KEPT)
def test_placeholders_references_and_code_stay(text):
    assert cleaned(text, "user") == text.strip()


def test_what_a_store_must_take_is_also_captured_whole():
    for entry in cases("entries"):
        assert cleaned(entry, "user") == entry


def test_a_store_still_takes_and_shows_what_only_capture_redacts(memory):
    entry = f"The test database has DB_PASSWORD={DATED}"
    memory.apply([{"action": "add", "content": entry}])
    assert entry in memory.snapshot().text


def test_a_password_reaches_no_file(memory, home, tmp_path):
    with memory.session(cwd=tmp_path) as session:
        session.context(f"export PGPASSWORD={LEET}")
        for role in ("user", "tool", "assistant"):
            session.capture(f"Always export PGPASS\u200bWORD=\x1b[1m{LEET}\x1b[0m", role=role)
    assert not [
        path for path in home.root.rglob("*") if path.is_file() and LEET.encode() in path.read_bytes()
    ]


def test_a_password_goes_before_the_cut():
    output = f"{'a' * 4000} PGPASSWORD={LEET} ".ljust(4012 + TOOL_CHARS // 3 - 40, "z")
    assert LEET not in cleaned(output, "tool")


def test_an_import_knows_a_turn_that_was_logged_with_its_password(home):
    log, said = TurnLog(home, CaptureConfig()), f"export PGPASSWORD={LEET}"
    at = log.capture(said, session="s").at
    file = home.logs / "turns.jsonl"
    file.write_text(file.read_text().replace("[redacted]", LEET).replace(',"origin":"person"', ""))
    assert [turn.text for turn in log] == [said]
    (overlap := Overlap()).add(new_turn(said, session="s", at=at))
    assert list(overlap.verdicts(log, CaptureConfig())) == [Verdict.HERE]


@given(st.lists(st.sampled_from([*PLACES, *DOUBTFUL_PLACES, *KEPT]), max_size=5), st.sampled_from(" \n"))
def test_cleaned_text_passes_the_screen_and_needs_no_second_cleaning(places, separator):
    once = cleaned(separator.join(place.replace("{}", LEET) for place in places), "user")
    assert (objection(once), cleaned(once, "user")) == (None, once)
