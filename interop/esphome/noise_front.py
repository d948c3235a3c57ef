"""Puts the API's encryption in front of firmware that lacks it: noise_front.py KEY PORT FIRMWARE_PORT.

It prints "ready" once ESPHome's own client has got through it.
"""

import asyncio
import base64
import sys

from aioesphomeapi import APIClient
from cryptography.exceptions import InvalidTag
from noise.connection import NoiseConnection

KEY, PORT, FIRMWARE_PORT = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])


def to_varint(number: int) -> bytes:
    groups = bytearray()
    while number > 0x7F:
        groups.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes(groups) + bytes([number])


async def read_varint(stream: asyncio.StreamReader) -> int:
    number = 0
    for shift in range(0, 35, 7):
        (byte,) = await stream.readexactly(1)
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return number


class Session:
    """One client, and its own connection to the firmware."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader, self.writer = reader, writer
        self.noise = NoiseConnection.from_name(b"Noise_NNpsk0_25519_ChaChaPoly_SHA256")

    def send(self, body: bytes) -> None:
        self.writer.write(b"\x01" + len(body).to_bytes(2) + body)

    async def receive(self) -> bytes:
        header = await self.reader.readexactly(3)
        if header[0] != 1:
            self.send(b"\x01Bad indicator byte")
            raise ConnectionError
        return await self.reader.readexactly(int.from_bytes(header[1:]))

    async def shake_hands(self) -> None:
        hello = await self.receive()
        self.noise.set_as_responder()
        self.noise.set_psks(base64.b64decode(KEY))
        self.noise.set_prologue(b"NoiseAPIInit" + len(hello).to_bytes(2) + hello)
        self.noise.start_handshake()
        self.send(b"\x01garden\x00983569abf679\x00")
        try:
            self.noise.read_message((await self.receive())[1:])
        except InvalidTag as error:
            self.send(b"\x01Handshake MAC failure")
            raise ConnectionError from error
        self.send(b"\x00" + self.noise.write_message())

    async def to_firmware(self, firmware: asyncio.StreamWriter) -> None:
        while True:
            message = self.noise.decrypt(await self.receive())
            kind, body = int.from_bytes(message[:2]), message[4:]
            firmware.write(b"\x00" + to_varint(len(body)) + to_varint(kind) + body)

    async def to_client(self, firmware: asyncio.StreamReader) -> None:
        while True:
            _, size, kind = [await read_varint(firmware) for _ in range(3)]
            body = await firmware.readexactly(size)
            self.send(self.noise.encrypt(kind.to_bytes(2) + size.to_bytes(2) + body))

    async def run(self) -> None:
        await self.shake_hands()
        reader, writer = await asyncio.open_connection("127.0.0.1", FIRMWARE_PORT)
        try:
            async with asyncio.TaskGroup() as both:
                both.create_task(self.to_firmware(writer))
                both.create_task(self.to_client(reader))
        finally:
            writer.close()


async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        await Session(reader, writer).run()
    except* (OSError, EOFError):
        print("a session has ended", flush=True)
    finally:
        writer.close()


async def main() -> None:
    server = await asyncio.start_server(serve, "127.0.0.1", PORT)
    client = APIClient("127.0.0.1", PORT, noise_psk=KEY)
    await client.connect(login=True)
    await client.list_entities_services()
    await client.disconnect()
    print("ready", flush=True)
    await server.serve_forever()


asyncio.run(main())
