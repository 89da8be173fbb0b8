from stwtools.cli import main

main()
