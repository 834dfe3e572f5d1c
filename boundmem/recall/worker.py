"""The former name of `boundmem.recall.index.worker`. A host that was running before an upgrade starts it."""

from boundmem.recall.index.worker import main

if __name__ == "__main__":
    main()
