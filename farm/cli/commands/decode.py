"""`farm decode`: the game's messages in a packet capture."""

import sys
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, Exit, JsonFlag, flag, refuse
from farm.cli.output import print_error, print_json, print_line
from farm.config.limits import LimitError
from farm.tools.capture.decoder import BadPacket, Decoder, Summary
from farm.tools.capture.frames import NotACaptureError
from farm.tools.capture.report import as_line, report

app = typer.Typer()


@app.command()
def decode(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A pcap or pcapng file.")],
    port: Annotated[
        int | None, flag("P", "The server's port, where no handshake shows it.", min=1, max=65535)
    ] = None,
    as_json: JsonFlag = False,
    _config: ConfigFlag = DEFAULT_CONFIG,
) -> None:
    """Print the game's messages in a packet capture, and verify its checksums.

    Passwords are left out. The exit code is 1 if a packet is bad or the file is cut short.

    Example: farm decode session.pcap --json
    """
    with _open(file) as capture:
        decoder = Decoder(capture, port)
        try:
            _print_messages(decoder, as_json=as_json)
        except NotACaptureError as error:
            refuse(f"{file}: {error}; record a capture with tcpdump -w or Wireshark")
        except LimitError as error:
            refuse(f"{file}: {error}")
    _conclude(file, decoder.summary)


def _open(file: Path) -> BinaryIO:
    try:
        return file.open("rb")
    except OSError as error:
        refuse(f"{file}: cannot be read: {error.strerror}")


def _print_messages(decoder: Decoder, *, as_json: bool) -> None:
    for item in decoder.read():
        if isinstance(item, BadPacket):
            frame, _, direction, client = item.place
            print_error(f"frame {frame}: bad packet ({direction}, client port {client.port}): {item.reason}")
        elif as_json:
            print_json(report(item))
        else:
            print_line(as_line(report(item)))
    # The summary comes last even where both streams share a pipe.
    sys.stdout.flush()


def _conclude(file: Path, summary: Summary) -> None:
    notes = [summary.damage] if summary.damage else []
    notes += [
        f"frames of link type {link_type} were skipped; capture on Ethernet, loopback or `any`"
        for link_type in sorted(summary.unknown_link_types)
    ]
    if summary.undecided_ports:
        ports = ", ".join(map(str, summary.undecided_ports))
        notes.append(f"nothing shows which of the ports {ports} is the server's; give it with --port")
    if not (summary.frames or notes):
        refuse(f"{file}: the capture is empty: it has a header, but no frame")
    if not summary.packets:
        notes = notes or ["no game traffic found; if there is some, give the server's port with --port"]
        refuse(*(f"{file}: {note}" for note in notes))

    print_error(
        f"packets: {summary.packets} ({summary.verified} verified, {summary.unverifiable} unverifiable, "
        f"{summary.bad} bad); messages: {summary.messages} complete, {summary.incomplete} incomplete"
    )
    print_error(*(f"{file}: {note}" for note in notes))
    if summary.bad or summary.damage:
        raise typer.Exit(Exit.FAILED)
