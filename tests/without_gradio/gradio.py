"""With this folder on the path, a server or a client starts in under half the time.

OpenEnv imports Gradio if it is there, for a web interface that we never use.
"""

raise ModuleNotFoundError("The tests hide Gradio.", name="gradio")
