from grovewatch.main import main

main()
