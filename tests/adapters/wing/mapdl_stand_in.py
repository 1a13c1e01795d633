"""A stand-in for MAPDL, for the real PyMAPDL client to talk to.

It executes the uploaded deck command by command, and refuses any command that it does not know.
The mesh is read by mapdl-archive, and SOLVE uses aeroloop's own shell elements. So it proves the
protocol, and that the deck holds the whole model; it cannot prove that MAPDL takes the deck.

As a program it takes MAPDL's command line, so that PyMAPDL can launch it. With UNPATCHED set
it ignores ``-transport``, like a release without its service pack. While the file that CRASH names
exists, it deletes that file and dies on receiving the deck.
"""

import os
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import grpc
from ansys.api.mapdl.v0 import ansys_kernel_pb2 as kernel
from ansys.api.mapdl.v0 import mapdl_pb2 as messages
from ansys.api.mapdl.v0 import mapdl_pb2_grpc as service

from tests.adapters.ansys.apdl import Interpreter


class StandIn(service.MapdlServiceServicer):
    """Attributes `nodes`, `before_deck` and `tamper` let a test give it a model or a fault."""

    def __init__(self, folder, job):
        self.folder, self.commands, self.decks = folder, [], 0
        self.nodes, self.session = 0, Interpreter(folder, job)
        self.before_deck = lambda context: None
        self.tamper = lambda interpreter: None
        self.extra_output, self.newline = "", "\n"

    def SendCommand(self, request, context):
        command = request.command.strip()
        self.commands.append(command)
        name, *fields = command.split(",")
        name, reply = name.upper(), ""
        if name == "/INQUIRE":
            reply = f"NAME = {self.folder if 'DIRECTORY' in command.upper() else self.session.job}"
        elif name == "/SYS" and ">" in command:
            listing = "\n".join(path.name for path in self.folder.iterdir())
            (self.folder / command.split(">")[1].strip()).write_text(listing)
        elif name == "/DELETE":
            (self.folder / ".".join(filter(None, fields[:2]))).unlink(missing_ok=True)
        elif name == "/FILNAME":
            self.session.do_filname(*fields)
        elif name == "/CLEAR":
            self.session.do_clear()
        return messages.CmdResponse(response=reply)

    def Get(self, request, context):
        query = request.getcmd.upper()
        if "PLATFORM" in query:
            return messages.GetResponse(type=2, sval="LINUX x64")
        value = 25.2 if "REV" in query else self.nodes if "NODE" in query else 0
        return messages.GetResponse(type=1, dval=value)

    def UploadFile(self, requests, context):
        chunks = list(requests)
        content = b"".join(request.chunk.payload for request in chunks)
        (self.folder / chunks[0].file_name).write_bytes(content)
        return messages.UploadFileReply(length=len(content))

    def InputFileS(self, request, context):
        wrapper = (self.folder / request.filename).read_text()
        output, deck = re.match(r"/OUT,(.*)\n/INP,'(.*)'", wrapper).groups()
        self.decks += 1
        self.before_deck(context)
        job, self.session = self.session.job, Interpreter(self.folder, self.session.first_job)
        self.session.job = job
        self.tamper(self.session)
        listing = self.session.run(self.folder / deck) + self.extra_output
        (self.folder / output).write_text(listing, encoding="latin-1", newline=self.newline)
        yield messages.CmdOutput(cmdout=[])

    def DownloadFile(self, request, context):
        path = self.folder / request.name
        content = path.read_bytes() if path.exists() else b""
        for at in range(0, len(content), 2**16):
            piece = content[at : at + 2**16]
            yield kernel.Chunk(payload=piece, size=len(piece))

    def Ctrl(self, request, context):
        self.commands.append(request.ctrl)
        return kernel.CtrlReply(response="0.5.0")


@contextmanager
def serving(folder, address, job="file"):
    """Yield a stand-in that listens on a loopback port or a Unix socket, and that port."""
    stand_in, server = StandIn(folder, job), grpc.server(ThreadPoolExecutor(4))
    service.add_MapdlServiceServicer_to_server(stand_in, server)
    port = server.add_insecure_port(address)
    server.start()
    stand_in.stop = lambda: server.stop(0)
    try:
        yield stand_in, port
    finally:
        server.stop(0).wait()


def crash_if_told(context):
    if (order := Path(os.environ.get("CRASH", ""))).is_file():
        order.unlink()
        os._exit(1)


if __name__ == "__main__":
    option = dict(zip(sys.argv[1:], sys.argv[2:], strict=False))
    assert option["-transport"] == "uds"
    socket = Path(os.environ["ANSYS_MAPDL_UDS_PATH"], f"mapdl-{option['-port']}.sock")
    address = f"127.0.0.1:{option['-port']}" if "UNPATCHED" in os.environ else f"unix:{socket}"
    Path("pid").write_text(str(os.getpid()))
    Path("arguments").write_text(" ".join(sys.argv[1:]))
    Path(f"{option['-j']}.lock").touch(exist_ok=False)
    with serving(Path.cwd(), address, option["-j"]) as (stand_in, _):
        stand_in.before_deck = crash_if_told
        Path(f"{option['-j']}.err").touch()
        print("Server listening on", address, flush=True)
        time.sleep(120)
