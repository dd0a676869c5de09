"""Callers' keys open the gateway, auditors' keys open the findings, and neither opens the other."""

import datetime
import ipaddress
import ssl

import grpc
import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from fairmirror.access import Gate
from fairmirror.errors import UserError
from fairmirror.settings import load_settings
from fairmirror.v1 import audit_pb2, gateway_pb2
from fairmirror.v1.gateway_pb2_grpc import GatewayServiceStub
from tests.stack.running import Stack, eventually

CALLER, AUDITOR = "c" * 20, "a" * 20
HELLO = {"model": "m", "messages": [{"role": "user", "content": "hello"}]}


@pytest.fixture(scope="module")
def stack(provider, tmp_path_factory):
    folder = tmp_path_factory.mktemp("access")
    (folder / "auditors").write_text(f"compliance:{AUDITOR}\r\n")
    with Stack(
        folder, [provider.route()], caller_keys=f"{'x' * 20},{CALLER}", auditor_keys_file=folder / "auditors"
    ) as stack:
        stack.start("gateway")
        stack.start("estimator")
        yield stack


@pytest.mark.parametrize("key", ["", "é", CALLER[:-1], CALLER, AUDITOR])
def test_each_door_opens_only_to_its_own_key(stack, upstream, key):
    def opens_http(url, method="GET"):
        headers = {"Authorization": f"Bearer {key}".encode()} if key else {}
        return stack.http.request(method, url, json=HELLO, headers=headers).status_code != 401

    def opens_rpc(method, request):
        try:
            answer = method(request, metadata=[("authorization", f"Bearer {key}")] if key.isascii() else [])
            if isinstance(answer, grpc.Call):
                list(answer)
        except grpc.RpcError as error:
            return error.code() is not grpc.StatusCode.UNAUTHENTICATED
        return True

    def rpcs(stub, module):
        (service,) = module.DESCRIPTOR.services_by_name.values()
        return {
            opens_rpc(getattr(stub, each.name), getattr(module, each.input_type.name)()) for each in service.methods
        }

    gateway = {opens_http("/v1/models"), opens_http("/metrics"), opens_http("/v1/chat/completions", "POST")}
    findings = {opens_http(stack.status_url), opens_http(f"{stack.status_url}/metrics")}
    assert gateway | rpcs(stack.gateway, gateway_pb2) == {key == CALLER}
    assert findings | rpcs(stack.audit, audit_pb2) == {key == AUDITOR}
    assert opens_http("/healthz") and opens_http(f"{stack.status_url}/healthz")


def test_a_browser_can_sign_in_and_a_report_is_logged_with_its_reader(stack):
    assert stack.http.get(stack.status_url, auth=("anyone", AUDITOR)).status_code == 200
    stack.audit.GetReport(audit_pb2.GetReportRequest(), metadata=[("authorization", f"Bearer {AUDITOR}")])
    eventually(lambda: '"call":"get_report","by":"compliance"' in stack.logs())
    assert AUDITOR not in stack.logs()


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"caller_keys": "short"}, "shorter than"),
        ({"caller_keys": CALLER, "auditor_keys": f"me:{CALLER}"}, "different keys"),
    ],
)
def test_weak_keys_are_refused(given, words):
    with pytest.raises(UserError, match=words):
        Gate(load_settings(**given), "caller_keys")


def self_signed(folder, name):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    hour = datetime.timedelta(hours=1)
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - hour, now + hour)
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    pem = serialization.Encoding.PEM
    files = folder / f"{name}.crt", folder / f"{name}.key"
    files[0].write_bytes(builder.add_extension(loopback, False).sign(key, hashes.SHA256()).public_bytes(pem))
    files[1].write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
    return files


def test_mutual_tls_admits_only_the_clients_that_its_authority_signed(upstream, tmp_path):
    server, friend, stranger = (self_signed(tmp_path, name) for name in ("server", "friend", "stranger"))
    tls = {"tls_cert_file": server[0], "tls_key_file": server[1], "tls_client_ca_file": friend[0]}
    with Stack(tmp_path, [upstream.route()], **tls) as stack:
        stack.start("gateway")

        def over_http(client):
            context = ssl.create_default_context(cafile=server[0])
            if client:
                context.load_cert_chain(*client)
            httpx.post(f"https://127.0.0.1:{stack.settings.http_port}/v1/chat/completions", json=HELLO, verify=context)

        def over_grpc(client):
            credentials = grpc.ssl_channel_credentials(*(file.read_bytes() for file in (server[0], *reversed(client))))
            with grpc.secure_channel(f"127.0.0.1:{stack.settings.grpc_port}", credentials) as channel:
                GatewayServiceStub(channel).Complete(gateway_pb2.CompleteRequest(**HELLO))

        for call, error in ((over_http, (httpx.TransportError, ssl.SSLError)), (over_grpc, grpc.RpcError)):
            call(friend)
            for client in (stranger, ()):
                with pytest.raises(error):
                    call(client)
        with pytest.raises(httpx.TransportError):
            stack.chat("in the clear")
    assert len(upstream.seen) == 2
