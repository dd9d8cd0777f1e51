"""Everyday lines on unrelated subjects. What their vectors share is the model's own, and says nothing about a text.

Stored vectors are measured from the average of these, so the lines must not change.
"""

LINES = (
    ("The train was late again this morning.", "今天早上火车又晚点了。"),
    ("How do I reset the router?", "路由器怎么重置？"),
    ("Thanks, that makes sense.", "谢谢，这样就说得通了。"),
    ("My cousin is getting married in the autumn, and we are all invited.", "我表姐秋天结婚，我们都收到了邀请。"),
    ("Add the onions and fry them until they turn golden.", "放入洋葱，炒到金黄为止。"),
    ("What did the plumber charge?", "水管工收了多少钱？"),
    ("The function returns an empty list when the file is missing.", "文件不存在时，这个函数返回空列表。"),
    ("I have had a sore knee since the match.", "比赛之后我的膝盖一直疼。"),
    ("Interest rates fell for the second quarter in a row.", "利率连续第二个季度下降。"),
    ("Could you make this paragraph shorter?", "能把这一段改短一点吗？"),
    ("We watched a documentary about whales.", "我们看了一部关于鲸鱼的纪录片。"),
    ("When does the library close?", "图书馆几点关门？"),
    ("Here are three ways to organise a small wardrobe.", "整理小衣柜有下面三种办法。"),
    ("She was nervous before the interview, but it went well.", "她面试前很紧张，不过结果不错。"),
    ("The empire collapsed after a long war.", "帝国在一场漫长的战争之后瓦解了。"),
    ("I would rather sit by the window.", "我更想坐在窗边。"),
    ("Why do leaves change colour?", "树叶为什么会变色？"),
    ("The client moved the deadline, so the team needs a new schedule.", "客户改了截止日期，团队得重新排期。"),
    ("Wow, congratulations! You must be so proud.", "哇，恭喜！你一定很自豪。"),
    ("The tenant must give thirty days' notice in writing.", "租客须提前三十天书面通知。"),
    ("Who won the final?", "决赛是谁赢了？"),
    ("It may snow in the mountains overnight.", "山区夜里可能会下雪。"),
    ("I ordered a pair of boots, and they are too big.", "我网购了一双靴子，结果太大了。"),
    ("The choir rehearses in the old school hall.", "合唱团在老学校的礼堂排练。"),
    ("Sorry, I am not sure what you mean.", "抱歉，我不太明白你的意思。"),
    ("A triangle's angles add up to 180 degrees.", "三角形的内角和是180度。"),
    ("Where did they park the van?", "他们把货车停在哪儿了？"),
    ("The baby finally slept through the night.", "宝宝终于睡了个整觉。"),
    ("Try to be patient with yourself; habits take time.", "对自己耐心一点，习惯需要时间。"),
    ("The council voted to build a new bridge.", "市议会投票决定修一座新桥。"),
    ("Tell me a story about a dragon.", "给我讲一个关于龙的故事。"),
    ("Our visas arrived, so the trip is on.", "签证下来了，这趟旅行能成行了。"),
)
