"""Runs python-matter-server without the downloads that it makes at each start."""

from matter_server.server import server, vendor_info
from matter_server.server.__main__ import main


async def download_nothing(*_: object, **__: object) -> int:
    return 0


server.fetch_certificates = download_nothing
vendor_info.VendorInfo._fetch_vendors = download_nothing
main()
