import sys

from cer_plugin.cli import main

if __name__ == "__main__":
    sys.exit(main())
