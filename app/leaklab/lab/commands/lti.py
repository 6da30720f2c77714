"""`leaklab lti add | invite | list | remove`."""

import argparse
import sys
from contextlib import closing
from typing import TYPE_CHECKING

from leaklab.errors import LabError
from leaklab.lab.commands.backup import EPILOG
from leaklab.lab.commands.serve import add_settings, settings_from
from leaklab.words import listing

if TYPE_CHECKING:
    from leaklab.lab.lti.platforms import Platform

REGISTRATION = {
    "issuer": "The platform's own address. Moodle calls it Platform ID.",
    "client-id": "What the platform calls the lab.",
    "deployment-id": "Run add again for each further one.",
    "auth-url": "Its authentication request URL.",
    "token-url": "Its access token URL.",
    "jwks-url": "Its public keyset URL.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = EPILOG
    parser.add_argument(
        "action",
        choices=["add", "invite", "list", "remove"],
        help="invite prints a one-time address for the platform's dynamic registration. add registers one by hand.",
    )
    parser.add_argument("id", nargs="?", help="For remove: the id that list shows. Or give --issuer and --client-id.")
    for name, text in REGISTRATION.items():
        parser.add_argument(
            f"--{name}", metavar="URL" if name == "issuer" else name.partition("-")[2].upper(), help=text
        )
    parser.add_argument(
        "--site", action="append", default=[], metavar="URL", help="Where people open it, if that is another host."
    )
    add_settings(parser, "data_dir", "database_url", "public_url")


def run(options: argparse.Namespace) -> int:
    from leaklab.lab.lti.platforms import Platform, PlatformRegistry
    from leaklab.lab.store import database_for, saying_why

    settings = settings_from(options)
    lab = settings.own_address
    with closing(database_for(settings)) as database, saying_why(database):
        registry = PlatformRegistry(database)
        if options.action == "add":
            if lacking := [f"--{name}" for name in REGISTRATION if not getattr(options, name.replace("-", "_"))]:
                raise LabError(f"Give {listing(lacking)} too. The platform shows them with the tool's details.")
            urls = options.auth_url, options.token_url, options.jwks_url, tuple(options.site)
            added = registry.add(Platform(options.issuer, options.client_id, (options.deployment_id,), *urls))
            print(f"Registered {_line(added)}\nThe platform needs these addresses of the lab:")
            print(f"  login {lab}/lti/login\n  launch and deep linking {lab}/lti/launch\n  public keys {lab}/lti/jwks")
        elif options.action == "invite":
            print(f"{lab}/lti/register?invite={registry.invite()}")
            hint = "" if settings.public_url else " If the lab has another address, give it as --public-url."
            print(
                f"Paste that into the platform's dynamic registration. It works once, within a day.{hint}",
                file=sys.stderr,
            )
        elif options.action == "list":
            print("\n".join(map(_line, registry.all())) or "No platform is registered.")
        else:
            registry.remove((gone := _named(registry.all(), options)).id)
            print(f"Removed {_line(gone)}\nIts classes stay until they expire, and open again if it is added again.")
    return 0


def _named(platforms: list["Platform"], options: argparse.Namespace) -> "Platform":
    asked = {name: getattr(options, name) for name in ("id", "issuer", "client_id") if getattr(options, name)}
    found = [one for one in platforms if asked and all(getattr(one, name) == value for name, value in asked.items())]
    if len(found) != 1:
        raise LabError("Name one platform by the id that `leaklab lti list` shows first on its line.")
    return found[0]


def _line(platform: "Platform") -> str:
    deployments = ", ".join(platform.deployments) or "none yet"
    return f"{platform.id}  {platform.issuer}  client id {platform.client_id}  deployments {deployments}"
