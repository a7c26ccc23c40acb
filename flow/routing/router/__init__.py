"""Our own router, on nextpnr's chip database. nextpnr checks its work, and adds the clock."""
