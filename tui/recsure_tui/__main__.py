from recsure_tui.cli.main import main

main()
