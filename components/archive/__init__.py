"""The Data Archive: experience kept for replay and for sleep."""
