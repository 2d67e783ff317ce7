from hermes_watch.cli import main

main()
