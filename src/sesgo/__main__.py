from sesgo.cli import main

main()
