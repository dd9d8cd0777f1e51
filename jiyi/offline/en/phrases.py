"""What the offline model says in English."""

PHRASES = {
    # Small talk
    "acknowledged": "Got it.",
    "assent": "All right.",
    "greeting": "Hello!",
    "greeting by name": "Hello, {name}!",
    "introduced": "Nice to meet you, {name}.",
    "how are you": "I'm here and ready. How can I help?",
    "thanks": "You're welcome.",
    "goodbye": "Goodbye!",
    "about you": "I'm jiyi's offline model. I can recall what you have told me, look up the weather, the time and"
    " exchange rates, and do sums.",
    "not yet": "Nothing is erased yet.",
    "forget": 'Nothing was erased. To erase something from my memory, name it: "forget where I live".',
    "reminder": "Noted, but I can't set alarms or send reminders.",
    "style": "Noted. As the offline model I can't change how I answer, but a configured model can.",
    "unknown": "I don't know. I can't find that in what you've told me.",
    "general": "I don't know. I'm the offline model: set OPENAI_API_KEY to get real answers.",
    "no tool": "I don't know: I have no tool for looking that up here.",
    # Memory
    "name": "Your name is {value}.",
    "city": "You live in {value}.",
    "unknown name": "I don't know your name yet.",
    "unknown city": "I don't know where you live yet.",
    "unknown user": "I don't know anything about you yet.",
    "quoted": "“{text}”",
    "user": "You told me: {text}.",
    "fact": "I remember: {text}.",
    "assistant": "I said: {text}.",
    "yes": "Yes.",
    "no": "No.",
    "my last words": "You said: “{text}”",
    "your last words": "I said: “{text}”",
    "nothing said": "Nothing has been said in this conversation yet.",
    # Tools
    "which city": "Which city should I look up?",
}
