from fire_nodes.cli import main

main()
