"""`python -m judgemeter`."""

from judgemeter.cli.main import main

if __name__ == "__main__":
    main()
