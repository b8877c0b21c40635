"""The script that spark-submit runs.

It has a folder to itself, because Python looks for modules beside a script first.
"""

from fire_nodes.cli import main

if __name__ == "__main__":
    main()
