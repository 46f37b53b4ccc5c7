import json
import re
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sesgo import Detector

pytest.importorskip("fastapi", reason="needs the serve extra")

from sesgo.server.schemas import parse_texts

PRIVATE = "a private remark"


def records(texts, **options):
    """The library's records. Another batch may tip a score's last decimal."""
    own = [p.to_dict() for p in Detector(threshold=0).predict_many(texts, **options)]
    return json.loads(json.dumps(own), parse_float=lambda score: pytest.approx(float(score), abs=1.01e-4))


def metric(server, name):
    return float(re.search(rf"^{re.escape(name)} (.+)$", server.send("/metrics").text, re.MULTILINE)[1])


@pytest.mark.parametrize("explain", [False, True])
def test_records_are_those_of_the_library(server, explain):
    texts = ["🙂🙂 Women cannot drive.", "Hoy cumplo años.", None, "", "[deleted]", "x" * 100_001]
    assert server.predict(texts, explain=explain).json == {"results": records(texts, explain=explain)}


def test_lists_of_none_to_a_thousand_texts_get_as_many_results_in_order(server):
    assert server.predict([]).json == {"results": []}
    texts = [f"post {number}" for number in range(1000)]
    assert [result["text"] for result in server.predict(texts).json["results"]] == texts


def test_half_an_emoji_does_not_fail_the_request(server):
    (result,) = server.predict(["What a day \ud83d"]).json["results"]
    assert (result["status"], result["text"]) == ("ok", "What a day \ufffd")


def test_clients_at_once_each_get_their_own_result(server):
    texts = [f"She scored {number} goals this year" for number in range(64)]
    with ThreadPoolExecutor(32) as pool:
        answers = list(pool.map(lambda text: server.predict([text]).json["results"][0], texts))
    assert answers == records(texts)


def test_an_uploaded_image_is_judged_by_its_caption(server, meme):
    caption, image = meme
    answer = server.send("/v1/predict/image?explain=true", image, content_type="image/png")
    assert answer.json == {"results": records([caption], explain=True)}


def test_a_body_that_is_a_url_is_an_unreadable_image_and_is_not_fetched(server, meme):
    server.send("/healthz")
    visits = 'sesgo_request_seconds_count{code="200",route="/healthz"}'
    before = metric(server, visits)
    answer = server.send("/v1/predict/image", f"{server.url}/healthz", content_type="image/png")
    assert answer.json["results"][0]["status"] == "unreadable"
    assert metric(server, visits) == before


@pytest.mark.parametrize(
    ("body", "code"),
    [
        pytest.param(b"", 400, id="empty"),
        pytest.param(f'{{"texts": ["{PRIVATE}', 400, id="cut"),
        pytest.param(b'{"texts": ["a\xf1o"]}', 400, id="Latin-1"),
        pytest.param("[" * 5000, 400, id="deep"),
        pytest.param(json.dumps([PRIVATE]), 422, id="bare list"),
        pytest.param(json.dumps({"texts": PRIVATE}), 422, id="bare string"),
        pytest.param(json.dumps({"texts": [{"text": PRIVATE}]}), 422, id="objects"),
        pytest.param(json.dumps({"texts": [], PRIVATE: 1}), 422, id="unknown field"),
        pytest.param(json.dumps({"texts": [PRIVATE] * 1001}), 422, id="too many"),
        pytest.param(json.dumps({"texts": [[]] * 500_000}), 422, id="far too many"),
    ],
)
def test_a_malformed_request_is_told_what_to_send_and_is_not_quoted(server, body, code):
    answer = server.send("/v1/predict", body)
    assert answer.status == code
    assert '{"texts": [' in answer.json["detail"]
    assert PRIVATE not in answer.text


@given(st.lists(st.none() | st.text('a"\\,[ \né🙂'), min_size=1, max_size=4), st.sampled_from([None, 2]))
def test_the_most_texts_allowed_are_accepted_whatever_they_hold(texts, indent):
    texts = (texts * 1000)[:1000]
    assert parse_texts(json.dumps({"texts": texts, "explain": True}, indent=indent).encode()).texts == texts


@pytest.mark.parametrize(("path", "megabytes"), [("/v1/predict", 32), ("/v1/predict/image", 25)])
def test_an_oversized_request_is_refused_before_its_body_is_sent(server, meme, path, megabytes):
    kind = "image/png" if "image" in path else "application/json"
    assert server.send(path, b"", content_type=kind, content_length=str((megabytes << 20) + 1)).status == 413


def test_an_oversized_body_of_unstated_length_is_refused(server):
    assert server.send("/v1/predict", iter([b" " * 2**20] * 33)).status == 413


@pytest.mark.parametrize("kind", ["text/plain", "multipart/form-data", "application/x-www-form-urlencoded"])
def test_what_another_sites_form_can_send_is_refused(server, kind):
    assert server.send("/v1/predict", '{"texts": []}', content_type=kind).status == 415


@pytest.mark.parametrize(
    ("host", "code"),
    [("LOCALHOST:81", 200), ("[::1]:81", 200), ("other.test", 400), ("localhost.other.test", 400), ("", 400)],
)
def test_the_host_header_must_name_loopback(server, host, code):
    assert server.send("/healthz", host=host).status == code


def test_a_key_guards_predictions_and_metrics_but_not_health(locked_server):
    for path, body in (("/v1/predict", '{"texts": []}'), ("/metrics", None)):
        keys = ["", "Bearer ", "Bearer wrong", "Bearer ñ", f"Bearer {locked_server.key}"]
        assert [locked_server.send(path, body, authorization=k).status for k in keys] == [401] * 4 + [200]
    assert locked_server.send("/healthz").json["status"] == "ok"
    assert locked_server.send("/openapi.json").json["paths"]["/v1/predict"]["post"]["security"]


def test_a_public_address_without_a_key_a_weak_key_and_a_taken_port_are_refused(server):
    from sesgo import InputError
    from sesgo.server import Listener

    with pytest.raises(InputError, match="needs an API key"):
        Listener("0.0.0.0", server.port)
    with pytest.raises(InputError, match="at least 16"):
        Listener("127.0.0.1", server.port, api_key="")
    with pytest.raises(InputError, match="Choose another"):
        Listener("127.0.0.1", server.port)


def test_metrics_count_posts_and_take_no_label_from_a_caller(server):
    server.predict([""])
    before = metric(server, 'sesgo_posts_total{status="empty"}')
    server.predict(["", "", "hello"])
    server.send("/private")
    assert metric(server, 'sesgo_posts_total{status="empty"}') == before + 2
    assert metric(server, 'sesgo_queued_posts{kind="text"}') == 0
    assert "private" not in server.send("/metrics").text


def test_on_sigterm_the_request_in_hand_is_answered_and_nothing_was_logged(serve):
    body = json.dumps({"texts": [PRIVATE]}).encode()
    with serve() as server, server.connect() as connection:
        server.send("/v1/predict?text=private", body[:-1])
        headers = {"content-type": "application/json", "content-length": str(len(body))}
        connection.request("POST", "/v1/predict", body[:5], headers)
        server.send("/healthz")  # By its answer, the server has seen the start of the other request.
        server.process.send_signal(signal.SIGTERM)
        with pytest.raises(ConnectionError):
            while True:
                server.send("/healthz")
        connection.send(body[5:])
        assert json.load(connection.getresponse())["results"][0]["text"] == PRIVATE
        assert (server.process.stdout.read(), server.process.wait()) == ("", 0)


def test_generated_requests_get_the_answers_that_the_openapi_document_promises(server):
    schemathesis = pytest.importorskip("schemathesis")
    schema = schemathesis.openapi.from_url(f"{server.url}/openapi.json")
    operations = [operation.ok() for operation in schema.get_all_operations()]
    assert len(operations) == 3

    @given(st.one_of([op.as_strategy(mode) for op in operations for mode in schemathesis.GenerationMode]))
    @settings(max_examples=40, suppress_health_check=list(HealthCheck))
    def conforms(case):
        case.call_and_validate()

    conforms()
