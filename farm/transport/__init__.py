"""The UDP layer: packets, checksums, fragments and the reliable connection. No I/O."""
