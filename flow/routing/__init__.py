"""Place and route for the XC7Z020 with nextpnr, and make a bitstream with Project X-Ray."""
