"""Sends finished turns to an OpenTelemetry receiver. It is imported only where one is named."""
