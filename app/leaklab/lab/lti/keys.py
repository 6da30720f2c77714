"""The lab's key pair. Platforms check its messages by it, and the lab the tickets that it gives to browsers."""

import hashlib
import time
from typing import Any

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm

from leaklab.errors import LabError
from leaklab.lab.store.database import Database
from leaklab.lab.store.lab_secrets import lab_secret

Claims = dict[str, Any]


class ToolKey:
    def __init__(self, pem: str) -> None:
        private = serialization.load_pem_private_key(pem.encode(), None)
        assert isinstance(private, rsa.RSAPrivateKey)
        self._private, self._secret = private, hashlib.sha256(pem.encode()).digest()
        public = RSAAlgorithm.to_jwk(private.public_key(), as_dict=True)
        self._id = hashlib.sha256(public["n"].encode()).hexdigest()[:16]
        self.public = {"kty": "RSA", "n": public["n"], "e": public["e"], "kid": self._id, "alg": "RS256", "use": "sig"}

    def sign(self, claims: Claims, seconds: int = 300) -> str:
        now = int(time.time())
        return jwt.encode(claims | {"iat": now, "exp": now + seconds}, self._private, "RS256", {"kid": self._id})

    def ticket(self, purpose: str, claims: Claims, seconds: int) -> str:
        """A browser carries it and cannot change it, so the lab stores nothing for somebody who has not signed in."""
        return jwt.encode(claims | {"aud": purpose, "exp": int(time.time()) + seconds}, self._secret, "HS256")

    def read_ticket(self, purpose: str, ticket: str, refusal: str) -> Claims:
        try:
            return dict(jwt.decode(ticket.encode(errors="replace"), self._secret, ["HS256"], audience=purpose))
        except jwt.InvalidTokenError:
            raise LabError(refusal) from None


def stored_key(database: Database) -> str:
    def make() -> str:
        forms = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        return rsa.generate_private_key(65537, 2048).private_bytes(*forms).decode()

    return lab_secret(database, "LTI key", make)
