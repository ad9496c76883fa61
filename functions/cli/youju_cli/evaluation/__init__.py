"""Quality on the user's own questions: what went wrong, at which stage, and where the gate should stand."""
