"""Any server that speaks OpenAI's chat completions: OpenAI, OpenRouter, Ollama, llama-server and the like."""
