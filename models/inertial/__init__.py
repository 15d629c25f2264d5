"""Roll, pitch and heave from accelerometers and gyros. Axes and signs are those of docs/conventions.md."""
