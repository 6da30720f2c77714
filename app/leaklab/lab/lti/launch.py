"""A launch: the platform's signed word on who is coming, from which course, and for what."""

from typing import Annotated, Any, Literal

import jwt
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from leaklab.errors import LabError
from leaklab.lab.homework.model import Role
from leaklab.lab.lti.platforms import Platform
from leaklab.words import listing, shorten

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
DEEP_LINKING = "https://purl.imsglobal.org/spec/lti-dl/claim/"
IN_A_COURSE = "http://purl.imsglobal.org/vocab/lis/v2/membership"
CLOCK_SECONDS = 60
"""How far a platform's clock may be from the lab's."""
ROLES: dict[str, Role] = {
    "TeachingAssistant": "assistant",
    "Instructor": "teacher",
    "Administrator": "teacher",
    "ContentDeveloper": "teacher",
    "Learner": "student",
}
"""The first that fits counts. Canvas calls an assistant an instructor too."""

Id = Annotated[str, Field(min_length=1, max_length=255)]


class _Claim(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class CourseClaim(_Claim):
    id: Id
    title: str | None = None


class GradebookClaim(_Claim):
    lineitem: str | None = None


class PlacingClaim(_Claim):
    deep_link_return_url: str
    data: Any = None


class Launch(_Claim):
    kind: Literal["LtiResourceLinkRequest", "LtiDeepLinkingRequest"] = Field(alias=f"{CLAIM}message_type")
    version: Literal["1.3.0"] = Field(alias=f"{CLAIM}version")
    deployment: Id = Field(alias=f"{CLAIM}deployment_id")
    nonce: str
    user: Id | None = Field(None, alias="sub")
    name: str | None = None
    email: str | None = None
    roles: list[str] = Field([], alias=f"{CLAIM}roles")
    course: CourseClaim | None = Field(None, alias=f"{CLAIM}context")
    custom: dict[str, Any] | list[None] = Field({}, alias=f"{CLAIM}custom")
    gradebook: GradebookClaim | None = Field(None, alias="https://purl.imsglobal.org/spec/lti-ags/claim/endpoint")
    placing: PlacingClaim | None = Field(None, alias=f"{DEEP_LINKING}deep_linking_settings")

    @property
    def role(self) -> Role | None:
        """Only roles in this course count: somebody who teaches elsewhere can be a student here."""
        own = {role.rpartition("#")[2] for role in self.roles if role.startswith(IN_A_COURSE) or ":" not in role}
        return next((role for name, role in ROLES.items() if name in own), None)

    def placed(self, name: str) -> str:
        """What the lab wrote into the link when it was placed."""
        return str(self.custom.get(name) or "") if isinstance(self.custom, dict) else ""


class WrongKeyError(LabError):
    """The platform may have changed its keys since they were fetched."""


def refusal(cause: str) -> LabError:
    return LabError(f"The launch was refused. {cause}")


def read_launch(token: str, keys: dict[str, Any], platform: Platform, nonce: str) -> Launch:
    try:
        claims = _verified(token.encode(errors="replace"), keys, platform)
        launch = Launch.model_validate(claims)
    except jwt.ExpiredSignatureError:
        raise refusal(
            "Its token has expired. Launch it again. If that recurs, compare the two servers' clocks."
        ) from None
    except jwt.ImmatureSignatureError:
        raise refusal("Its token is dated in the future. Compare the two servers' clocks.") from None
    except jwt.InvalidAudienceError:
        raise refusal(f"Its audience is not the registered client id, {platform.client_id}.") from None
    except jwt.InvalidIssuerError:
        raise refusal(f"Its issuer is not the registered one, {platform.issuer}.") from None
    except jwt.InvalidTokenError as error:
        raise refusal(f"Its id_token is not a valid RS256 token: {shorten(str(error), 120)}.") from None
    except ValidationError as error:
        raise refusal(f"The claim {error.errors()[0]['loc'][0]} is missing or wrong. Use LTI 1.3.") from None
    several = isinstance(claims["aud"], list) and len(claims["aud"]) > 1
    if claims.get("azp", None if several else platform.client_id) != platform.client_id:
        raise refusal(f"Its authorized party (azp) is not the registered client id, {platform.client_id}.")
    if launch.nonce != nonce:
        raise refusal("Its nonce is not the one of this sign-in. Launch it again from the course.")
    if launch.deployment not in platform.deployments:
        raise refusal(
            f"Its deployment id is “{shorten(launch.deployment)}”, and the lab knows "
            f"{listing(platform.deployments) or 'none'}. If it is right, run `leaklab lti add` again with that id."
        )
    return launch


def _verified(token: bytes, keys: dict[str, Any], platform: Platform) -> dict[str, Any]:
    key_id, offered = jwt.get_unverified_header(token).get("kid"), keys.get("keys")
    for key in offered if isinstance(offered, list) else ():
        if isinstance(key, dict) and key.get("kty") == "RSA" and key_id in (None, key.get("kid")):
            try:
                claims: dict[str, Any] = jwt.decode(
                    token,
                    jwt.PyJWK(key, "RS256").key,
                    ["RS256"],
                    audience=platform.client_id,
                    issuer=platform.issuer,
                    leeway=CLOCK_SECONDS,
                    options={"require": ["exp", "iat", "aud", "iss"]},
                )
                return claims
            except (jwt.InvalidSignatureError, jwt.InvalidKeyError, jwt.PyJWKError):
                continue
    raise WrongKeyError(refusal(f"Its signature fits no key at {platform.jwks_url}. Check that JWKS URL.").message)
