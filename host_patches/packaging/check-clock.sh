#!/bin/sh
# A PYNQ-Z1 or Z2 has no battery for its clock, and offline it starts years in the past.
made=$(cat "$(dirname "$0")/../made")
day=86400
if [ $(($(date +%s) + day)) -lt "$made" ]; then
  echo "The clock says $(date -u +%F), but this bundle was made on $(date -u -d "@$made" +%F)." \
    "New certificates will be refused as not yet valid: set the date, or give the board an NTP server."
fi
