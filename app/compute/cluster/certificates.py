"""Mutual TLS for Dask, which runs code for anyone who can connect to it."""

import ssl
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from app.errors import Invalid

if TYPE_CHECKING:
    from distributed import Security

FILES = ("cluster.crt", "cluster.key")
LIFETIME = timedelta(days=3650)


class Credentials(NamedTuple):
    """A self-signed certificate and its key, as PEM. Every process of a cluster holds both."""

    certificate: str
    key: str

    def security(self) -> "Security":
        from distributed import Security

        pems = {"cert": self.certificate, "key": self.key}
        roles = ("client", "scheduler", "worker")
        files = {f"tls_{role}_{part}": pem for role in roles for part, pem in pems.items()}
        return Security(require_encryption=True, tls_ca_file=self.certificate, **files)


def generate() -> Credentials:
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "curvecast-cluster")])
    start = datetime.now(UTC) - timedelta(days=1)  # Other machines' clocks may lag.
    certificate = x509.CertificateBuilder(
        name, name, key.public_key(), x509.random_serial_number(), start, start + LIFETIME
    ).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return Credentials(certificate.public_bytes(pem).decode(), private.decode())


def write(folder: Path) -> bool:
    """False if the folder holds a certificate already: a running cluster may depend on it."""
    if all((folder / name).exists() for name in FILES):
        return False
    folder.mkdir(parents=True, exist_ok=True)
    for name, pem in zip(FILES, generate(), strict=True):
        (folder / name).touch(mode=0o600)
        (folder / name).write_text(pem)
    return True


def read(folder: Path | None) -> Credentials:
    if folder is None or not all((folder / name).is_file() for name in FILES):
        raise Invalid(
            "A shared Dask cluster needs a certificate. Run `curvecast certs DIR` once, and set "
            "CURVECAST_TLS_DIR to that folder for the API, the scheduler and every worker."
        )
    certificate, key = (folder / name for name in FILES)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key)
    except OSError as error:
        raise Invalid(
            f"Cannot use the certificate in {folder} ({error.strerror}). Copy it there again."
        ) from None
    return Credentials(certificate.read_text(), key.read_text())
