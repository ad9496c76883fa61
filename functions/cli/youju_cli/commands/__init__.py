"""The commands: flags and help in, one call to a service, text or JSON out.

What pulls in LlamaIndex or the web framework is imported inside a command, so that the others start quickly.
"""
