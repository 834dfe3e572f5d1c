name: boundmem
kind: standalone
description: One memory for every agent, at a fixed prompt cost. Written by `boundmem install hermes`.
