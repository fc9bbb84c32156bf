"""Runs a policy for the bridge. robot-bridge/policy/python/ is the other side."""
