from causal_asp.cli.main import main

main()
