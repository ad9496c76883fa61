"""What both HTTP apps share: access checks, limits, CORS and error replies."""
