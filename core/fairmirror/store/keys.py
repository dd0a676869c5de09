"""Envelope encryption: the master key, kept outside the database, wraps the data keys kept inside it."""

import hmac
import os
import secrets
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from sqlalchemy import Connection, delete, insert, select

from fairmirror.errors import UserError
from fairmirror.settings import Settings, read_secret
from fairmirror.store.database import Database
from fairmirror.store.schema import data_keys

MIN_MASTER_LENGTH = 32
GENERATION_BYTES = 2
NONCE_BYTES = 12


class Unsealable(UserError):
    """A stored value is not what was sealed."""


def key_path(settings: Settings) -> Path:
    return settings.key_file or settings.data_dir / "fairmirror.key"


def read_master_keys(settings: Settings) -> list[str]:
    """One key, or two in the midst of a rotation; none where the key is still to be made."""
    path = key_path(settings)
    return split_master_keys(settings.secret("key") or (read_secret(path) if path.exists() else ""))


def split_master_keys(text: str) -> list[str]:
    if any(len(key) < MIN_MASTER_LENGTH for key in text.split()):
        raise UserError(f"the store's key needs {MIN_MASTER_LENGTH} characters or more: try `openssl rand -hex 32`")
    return text.split()


def write_master_keys(path: Path, keys: list[str]) -> None:
    draft = path.with_name(f".{path.name}.new")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(draft, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write("\n".join(keys) + "\n")
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
        folder = os.open(path.parent, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)
    except OSError as error:
        raise UserError(f"cannot write the key file {path}: {error.strerror}") from None


def new_master_key() -> str:
    return secrets.token_hex(32)


def derive(key: str | bytes, purpose: str) -> bytes:
    return hmac.digest(key.encode() if isinstance(key, str) else key, purpose.encode(), "sha256")


def make_first_keys(settings: Settings, connection: Connection) -> None:
    if not read_master_keys(settings):
        write_master_keys(key_path(settings), [new_master_key()])
    _wrap(connection, read_master_keys(settings)[0], {0: secrets.token_bytes(32)})


class Keys:
    """Seals with the newest data key, and opens with any."""

    def __init__(self, settings: Settings, database: Database, connection: Connection) -> None:
        self._settings, self._database = settings, database
        self._newest: bytes
        self._load(connection)

    def pseudonym(self, application: str | bytes) -> bytes:
        """What the store calls an application. It outlasts rotation, so that `forget` still finds old text."""
        identity = application.encode(errors="surrogatepass") if isinstance(application, str) else application
        return hmac.digest(self._pseudonym_key, identity, "sha256")[:16]

    def seal(self, plain: bytes, place: str) -> bytes:
        """Encrypts for one place in the store, so that the value cannot be moved to another."""
        generation = self._newest
        return generation + _encrypt(self._ciphers[generation], plain, place.encode())

    def open(self, sealed: bytes, place: str) -> bytes:
        generation = sealed[:GENERATION_BYTES]
        if generation not in self._ciphers:
            with self._database.read() as connection:
                self._load(connection)  # another process may have rotated the keys
        try:
            return _decrypt(self._ciphers[generation], sealed[GENERATION_BYTES:], place.encode())
        except (InvalidTag, KeyError, ValueError):
            raise Unsealable(f"the store's {place} has been altered or damaged: run `fairmirror verify`") from None

    def sign(self, message: bytes) -> bytes:
        return hmac.digest(self._chain_key, message, "sha256")

    def rotate(self, connection: Connection, master: str) -> None:
        """Wraps every data key under a new master key, and adds a data key for what is sealed from now on."""
        self._load(connection)
        connection.execute(delete(data_keys))
        _wrap(connection, master, self._secrets | {max(self._secrets) + 1: secrets.token_bytes(32)})

    def _load(self, connection: Connection) -> None:
        source = "FAIRMIRROR_KEY" if self._settings.key else key_path(self._settings)
        masters = read_master_keys(self._settings)
        if not masters:
            raise UserError(f"the store is encrypted, but its key {source} is missing: restore the key from a backup")
        rows = connection.execute(select(data_keys)).all()
        for master in masters:
            cipher = AESGCM(derive(master, "wrap"))
            try:
                self._secrets = {number: _decrypt(cipher, wrapped, b"%d" % number) for number, wrapped in rows}
                break
            except InvalidTag:
                continue
        else:
            raise UserError(f"{source} is not the key of this store: give the key that the store was last used with")
        self._ciphers = {
            number.to_bytes(GENERATION_BYTES): AESGCM(derive(secret, "seal"))
            for number, secret in self._secrets.items()
        }
        self._newest = max(self._ciphers)
        self._pseudonym_key = derive(self._secrets[0], "pseudonym")
        self._chain_key = derive(self._secrets[0], "chain")


def _wrap(connection: Connection, master: str, keys: dict[int, bytes]) -> None:
    cipher = AESGCM(derive(master, "wrap"))
    rows = [{"generation": number, "wrapped": _encrypt(cipher, key, b"%d" % number)} for number, key in keys.items()]
    connection.execute(insert(data_keys), rows)


def _encrypt(cipher: AESGCM, plain: bytes, place: bytes) -> bytes:
    nonce = os.urandom(NONCE_BYTES)
    return nonce + cipher.encrypt(nonce, plain, place)


def _decrypt(cipher: AESGCM, sealed: bytes, place: bytes) -> bytes:
    return cipher.decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], place)
