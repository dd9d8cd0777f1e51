"""What the offline model says in Chinese."""

PHRASES = {
    # Small talk
    "acknowledged": "好的，知道了。",
    "assent": "好的。",
    "greeting": "你好！",
    "greeting by name": "你好，{name}！",
    "introduced": "很高兴认识你，{name}。",
    "how are you": "我在呢，有什么可以帮你的？",
    "thanks": "不客气。",
    "goodbye": "再见！",
    "about you": "我是 jiyi 的离线模型，能回忆你说过的话，也能查天气、时间和汇率，还会算数。",
    "not yet": "还没有删除任何内容。",
    "forget": "没有删除任何内容。要从我的记忆中删除，请说明是哪件事，例如“忘掉我住在哪里”。",
    "reminder": "知道了，不过我不能定闹钟，也不能主动提醒你。",
    "style": "知道了。离线模型改不了回答方式，配置的模型可以。",
    "unknown": "我不知道，在你说过的话里没有找到。",
    "general": "这个我不知道。我是离线模型，设置 OPENAI_API_KEY 后才能得到真正的回答。",
    "no tool": "我不知道，这里没有能查这个的工具。",
    # Memory
    "name": "你叫{value}。",
    "city": "你住在{value}。",
    "unknown name": "我还不知道你的名字。",
    "unknown city": "我还不知道你住在哪里。",
    "unknown user": "我还不知道关于你的任何事。",
    "quoted": "“{text}”",
    "user": "你说过：{text}。",
    "fact": "我记得：{text}。",
    "assistant": "我说过：{text}。",
    "yes": "是的。",
    "no": "不。",
    "my last words": "你刚才说：“{text}”",
    "your last words": "我刚才说：“{text}”",
    "nothing said": "这次对话里还没有说过别的。",
    # Tools
    "which city": "你想查哪个城市？",
}
