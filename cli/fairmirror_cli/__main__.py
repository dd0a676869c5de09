from fairmirror_cli.main import main

main()
