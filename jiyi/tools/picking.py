"""Choosing the few tools that suit a request, with no model call."""

import logging
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import Protocol

import numpy as np
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from numpy.typing import NDArray

from jiyi.memory.recall.embeddings import Embedding
from jiyi.memory.recall.ranking.vectors import direction
from jiyi.text import fold
from jiyi.text.tokens import cut
from jiyi.text.words import terms

# Words for the things that tools do, so that a request finds a tool that is described in other words or in the other
# language. A line is one notion, and an indented one continues it. `_` joins the words of a phrase.

_ACTIONS = """
create add new make set_up 创建 新建 添加 新增 建 加
delete remove erase drop clear rid 删 移除 清除 清空 去掉
    trash discard wipe purge 清理 不要了 扔
update edit change modify rename 更新 修改 编辑 改 重命名
search find look_up lookup query google 搜 查 找 检索
list show display 列出 列表 显示 哪些
read open view contents 读 打开 查看 内容
write save store record jot 写 保存 存 记录 记下 记一
send post notify tell forward reply 发送 发 通知 告诉 转发 回复
book reserve reservation 订 预订 预约 预定
cancel 取消 撤销 退订
start launch run execute 启动 运行 执行 跑
stop pause kill terminate 停止 暂停 终止
restart reboot 重启
turn switch toggle 打开 开 关
move copy 移动 复制 拷贝
upload download 上传 下载
convert conversion 换算 转换 转成 换成 折合
summarize summary digest gist 总结 摘要 概括
translate translation english chinese japanese french german spanish korean
    翻译 译 英文 英语 中文 日语 法语 德语 韩语 怎么说
    say italian russian portuguese arabic thai 日文 法文 德文 俄语 西班牙语 意大利语
calculate arithmetic math compute sum plus minus multiply divide percent sqrt 计算 算 乘 除以 等于 平方 百分之
    average total square root 平均 平摊 总共 一共 开方 折 times divided squared power add_up 加上 减去 次方
compare difference diff 比较 对比 区别
share 分享 共享
print printer 打印
compress zip archive unzip 压缩 解压 打包
backup restore 备份 恢复
subscribe subscription 订阅
approve approval review 审批 批准 审核
generate draw paint 生成 画
random dice coin 随机 骰子 抽签
"""
_THINGS = """
weather forecast rain snow sunny umbrella wind cold hot 天气 预报 雨 雪 晴 伞 刮风 冷 热 气温
    coat jacket wear storm humid typhoon 穿什么 降温 台风 晒
temperature degrees thermostat heating heater conditioner conditioning warm cool 温度 度 空调 暖气 恒温
air pollution smog aqi 空气 雾霾 污染
time clock timezone date weekday 时间 几点 时区 日期 几号 星期几 时差
calendar event meeting appointment schedule agenda busy 日历 日程 会议 开会 安排 行程 有空
    free available interview 约 空闲 档期 例会 面试 忙 week weekend block reschedule 下周 本周 这周 个会 改期
remind reminder 提醒 别忘
    ping nudge forget 记得 到时候
alarm timer countdown wake 闹钟 计时 定时 叫醒 叫我
holiday vacation leave 假期 节假日 放假 请假 休假
task todo to-do checklist chore 任务 待办 清单
    done errand backlog 要做 事项 事情
note notebook memo 笔记 备忘 便签
email mail inbox e-mail 邮件 邮箱 收件箱 写信
    mailbox reply replied unread sender attachment 封 回信 来信 未读 附件
message sms text chat slack channel wechat 消息 短信 信息 微信 群 频道
phone call dial ring telephone 电话 拨打 打给 手机
contact address_book phone_number 联系人 通讯录 号码 联系方式
file document doc pdf txt 文件 文档
    readme 安装包 附件
folder directory 文件夹 目录
spreadsheet sheet excel csv cell 表格 工作表 单元格
slide presentation deck 幻灯片 演示
image picture photo illustration logo screenshot 图片 图像 照片 图 截图 相册
    poster drawing painting sketch icon wallpaper cartoon avatar 海报 插画 头像 壁纸 漫画 画
video movie film cinema tv 视频 电影 影片 影院 电视 剧
music song playlist album singer play listen 音乐 歌 曲 播放 专辑 听
    tune band jazz rock pop classical radio 首 放点 歌手 爵士 摇滚 钢琴 电台 hear 曲子
audio voice speech transcribe recording podcast 音频 语音 录音 转写 朗读 播客
volume speaker mute loud 音量 音箱 静音 声音
news headline 新闻 头条 资讯 时事
    happening happened latest breaking 大事 热点 热搜 动态 最新消息 catch_up election politics 要闻 财经 报道
web internet online website page url link http https browser 网页 网站 网上 上网 链接 网址 浏览器
    google 搜一下 搜搜 搜索 百度
encyclopedia wikipedia wiki 百科 维基
dictionary define definition meaning synonym word 词典 字典 意思 释义 单词 词语
paper article research academic citation 论文 文献 文章 学术
book library novel author 书 小说 图书 作者
map route directions navigate navigation drive walk distance far 地图 路线 导航 怎么走 怎么去 开车 步行 距离 多远
    get_to commute cycling 多久 到达 骑车 way bus subway metro quickest fastest 地铁 公交 换乘 导航到 去哪
traffic congestion jam 路况 堵 交通
place location address nearby near 地点 位置 地址 附近 周边
flight fly plane airline airport airfare 航班 机票 飞 机场 航空
train rail railway 火车 高铁 动车 列车 车次
    berth sleeper 卧铺 硬座 二等座 一等座 余票 城际
bus subway metro transit 公交 地铁 巴士
taxi cab ride uber 打车 出租车 叫车 网约车 滴滴
car vehicle parking fuel 汽车 车 停车 加油
hotel room stay accommodation lodging hostel 酒店 宾馆 旅馆 住宿 民宿 房间
    night suite inn 入住 住 大床 标间 晚上住 double twin airbnb 两晚 一晚 住处
travel trip tour attraction visa 旅行 旅游 出差 景点 签证
ticket seat 票 座位
restaurant dinner lunch eat dine table cafe 餐厅 饭店 餐馆 吃 晚饭 午饭 馆子
    sushi pizza noodles brunch hungry bistro 好吃 火锅 烧烤 聚餐 美食 小吃 food breakfast supper bar 馆 店 请客 夜宵
food meal takeaway takeout 外卖 餐 食物
recipe cook dish ingredient bake 菜谱 食谱 做法 怎么做 菜 烹饪 食材
    roast fry stew soup cake egg chicken beef pork 烧 炒 炖 蒸 煮 烤 汤 做饭 做菜
    leftover homemade sauce 怎么弄 冰箱 肉
shop buy purchase product cart order 购物 买 商品 购物车 订单 下单
price cost cheap quote 价格 多少钱 价 便宜 费用
parcel package shipment shipping delivery courier track 快递 包裹 物流 配送 运单 发货
    shipped delivered arrive ups fedex dhl 顺丰 圆通 中通 韵达 送到 寄 单号 签收
refund return 退款 退货
inventory stock warehouse 库存 仓库 存货
currency exchange dollar euro yen yuan pound usd eur cny rmb jpy gbp 货币 汇率 兑 美元 美金 欧元 日元 人民币 英镑 港币
stock share ticker market fund nasdaq 股票 股价 股 行情 基金 大盘
    trading trade index dow portfolio dividend 涨 跌 收盘 开盘 市值 指数 close 股份
crypto cryptocurrency bitcoin ethereum 加密货币 比特币 以太坊
bank account balance 银行 账户 余额 卡里 存款
pay payment transfer wire money 支付 付 转账 汇款 打钱 钱 缴费
    owe repay remit 转给 转 还钱 还款 红包
expense spend spent budget receipt reimburse 支出 花了 开销 记账 预算 报销 消费
    paid bought ledger 花 账本 记一笔
invoice bill 发票 账单
tax salary payroll 税 工资 薪
loan mortgage interest 贷款 房贷 利息 利率
unit mile kilometre kilometer metre meter inch feet kilogram kg pound ounce gallon litre liter celsius fahrenheit
    单位 英里 公里 英寸 英尺 厘米 公斤 千克 斤 磅 盎司 加仑 摄氏 华氏
health doctor hospital medicine drug symptom 健康 医生 医院 药 症状 挂号
fitness exercise workout steps jog gym 健身 运动 锻炼 步数 跑步
calorie nutrition diet weight 卡路里 热量 营养 饮食 体重
sleep 睡
sport score match game team league football soccer basketball 体育 比分 比赛 球 联赛
light lamp brightness dim bulb 灯 亮度 调暗 调亮
    dark bright darker brighter 暗 亮 照明
door lock unlock 门 锁
camera 摄像头 相机 监控
device battery 设备 电量 电池
database sql table row 数据库 数据 表
    db records postgres mysql 库里 统计 字段 select
code script program python function 代码 脚本 程序 函数
shell command terminal bash 命令 终端
git repository repo commit branch merge pull_request github 仓库 提交 分支 合并
issue bug ticket defect jira 工单 缺陷 故障 问题单
deploy release publish rollback 部署 发布 上线 回滚
server service host container cluster 服务器 服务 主机 容器 集群
log error monitor alert metric 日志 报错 错误 监控 告警 指标
cpu disk memory process 处理器 磁盘 硬盘 内存 进程
network dns ip domain wifi 网络 域名
password login permission 密码 登录 权限
customer client lead crm 客户 顾客
employee staff colleague user member 员工 同事 用户 成员
report chart graph plot statistics 报告 报表 图表 统计
sales revenue 销售 销量 营收
job resume hire candidate 招聘 简历 职位 候选人
contract legal law 合同 法律
course class exam homework grade 课程 课 考试 作业 成绩
tweet social weibo blog comment 推特 微博 朋友圈 博客 评论
qr barcode 二维码 条形码
joke funny 笑话 段子
house rent apartment 房子 租房 公寓
"""
_NOTIONS = [line.split() for line in (_ACTIONS + _THINGS).replace("\n ", " ").splitlines() if line]
_FIRST_THING = next(number for number, words in enumerate(_NOTIONS) if words[0] == _THINGS.split()[0])
_SHAPES = {
    r"\d ?[-+*/×÷^] ?\(?\d": "calculate",
    r"\d ?%": "calculate",
    r"\w@\w": "email",
    r"(?:mon|tues|wednes|thurs|fri|satur|sun)day|\d ?[ap]m\b|\bnoon|(?:周|星期|礼拜)[一二三四五六日天]": "calendar",
    r"\d ?[ap]m\b|\bin \w+ (?:minute|hour)|(?:分钟|小时)[以之]?后|[午上][\d一两二三四五六七八九十]{1,2}点": "remind",
    r"[a-z]{2}\d{6}": "parcel",
    r"\w\.(?:md|txt|pdf|docx?|json|ya?ml|log|zip|csv|xlsx?)\b": "file",
}


def notions(text: str) -> list[str]:
    """A name for each notion that the text mentions, once a mention."""
    folded = fold(text)
    english, literal, pattern = _tables()
    stems = terms(folded) + [terms(word)[0] for shape, word in _SHAPES.items() if re.search(shape, folded)]
    found = [notion for stem in stems for notion in english.get(stem, ())]
    return found + [notion for word in pattern.findall(folded) for notion in literal[word]]


def related_words(text: str) -> str:
    """Every word for the things that the text mentions."""
    numbers = dict.fromkeys(int(notion[1:]) for notion in notions(text))
    return " ".join(word for number in numbers if number >= _FIRST_THING for word in _NOTIONS[number])


@cache
def _tables() -> tuple[dict[str, list[str]], dict[str, list[str]], re.Pattern[str]]:
    """By stem; and by spelling, for Chinese and for phrases, whose small words have no stems."""
    english, literal = defaultdict(list), defaultdict(list)
    for number, words in enumerate(_NOTIONS):
        for word in words:
            if not (word.isascii() and word.isalpha()):
                literal[word.replace("_", " ")].append(f"#{number}")
            elif stems := terms(word):
                english[stems[0]].append(f"#{number}")
    spellings = (rf"\b{word}\b" if word.isascii() else word for word in sorted(literal, key=len, reverse=True))
    return dict(english), dict(literal), re.compile("|".join(spellings))


# Picking.

log = logging.getLogger("jiyi")

MOST_UNPICKED = 8
SHOWN = 5

_QUERY_TOKENS = 400
_DESCRIPTION_CHARACTERS = 1000
_STRONG_MATCH = 6.0  # the keyword score of about two rare words
_CHARACTER_WEIGHT = 0.5  # a Chinese character alone is part of many unrelated words
_RELATED_WEIGHT = 0.4
_LENGTH_PENALTY = 0.75  # BM25's b
_MEANING_WEIGHT = 3.0
_EARLIER_WEIGHT = 0.3
_MOST_KEPT = 2
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|[_-]")
_SENTENCE_END = re.compile(r"。|\.\s|\n\s*\n")

Scores = NDArray[np.float64]


class Embedder(Protocol):
    def embed(self, texts: Sequence[str]) -> list[Embedding]: ...

    def embed_query(self, text: str) -> Embedding: ...


class Picker:
    def __init__(self, tools: Sequence[BaseTool], embedder: Callable[[], Embedder | None] = lambda: None) -> None:
        """`embedder` gives None while there is none, and then keywords decide alone."""
        self.names = [tool.name for tool in tools]
        self._embedder = embedder
        self._texts = [f"{_spaced(tool.name)}: {tool.description[:_DESCRIPTION_CHARACTERS]}" for tool in tools]
        self._directions: NDArray[np.float32] | None = None
        self._holders = _index(tools, self._texts)

    def pick(self, request: str, earlier: str = "", used: Collection[str] = ()) -> list[str]:
        """The best first. A follow-up says little, so the `earlier` request counts too, and the tools that it `used`
        keep a place. So does a tool that the request names."""
        request = cut(request, _QUERY_TOKENS)
        scores = self._scores(request)
        if earlier:
            scores += _EARLIER_WEIGHT * self._scores(cut(earlier, _QUERY_TOKENS))
        ranked = [self.names[at] for at in np.argsort(-scores, kind="stable")]
        words = set(re.findall(r"[A-Za-z0-9_-]+", request))
        named = [name for name in ranked if name in words and (_HUMP.search(name) or name == request)]
        kept = [name for name in ranked if name in used][:_MOST_KEPT]
        return list(dict.fromkeys([*named, *ranked[: SHOWN - _MOST_KEPT], *kept, *ranked]))[:SHOWN]

    def _scores(self, text: str) -> Scores:
        words = np.zeros(len(self.names))
        for key in dict.fromkeys(_keys(text)):
            if holders := self._holders.get(key):
                rarity = math.log((len(words) + 1) / (len(holders) + 0.5))
                weight = _CHARACTER_WEIGHT if len(key) == 1 else 1
                words[list(holders)] += weight * rarity * np.array(list(holders.values()))
        scores: Scores = words / max(words.max(), _STRONG_MATCH)
        try:
            if embedder := self._embedder():
                if self._directions is None:
                    self._directions = self._embedded(embedder)
                scores += _MEANING_WEIGHT * (self._directions @ direction(embedder.embed_query(text)))
        except Exception as error:  # An embedder may be anyone's, and remote.
            log.debug("Tools were picked by keywords alone: %s", type(error).__name__)
        return scores

    def _embedded(self, embedder: Embedder) -> NDArray[np.float32]:
        """A request is about a tool's subject more than it is like its description, so both are embedded.

        What all the tools have in common is taken out, so that small differences between them still count."""
        subjects = [related_words(_spaced(name)) or text for name, text in zip(self.names, self._texts, strict=True)]
        both = np.array([direction(made) for made in embedder.embed([*self._texts, *subjects])])
        own = both.reshape(2, len(self.names), -1).mean(axis=0) - both.mean(axis=0)
        directions: NDArray[np.float32] = own / np.maximum(np.linalg.norm(own, axis=1, keepdims=True), 1e-3)
        return directions


def _index(tools: Sequence[BaseTool], texts: Sequence[str]) -> dict[str, dict[int, float]]:
    """For each key, how strongly each tool holds it."""
    counted = []
    for tool, text in zip(tools, texts, strict=True):
        arguments = convert_to_openai_tool(tool)["function"].get("parameters", {}).get("properties", {})
        counted.append(Counter(_keys(f"{_spaced(tool.name)} {text} {_spaced(' '.join(arguments))}")))
    usual = max(sum(map(len, counted)), 1) / max(len(counted), 1)
    holders: dict[str, dict[int, float]] = defaultdict(dict)
    for at, (counts, text) in enumerate(zip(counted, texts, strict=True)):
        # A Chinese word that the glossary lacks often shares a character with one that it has. Only the first
        # sentence is widened so: it gives the tool's purpose, and the rest its details.
        for key, count in Counter(terms(related_words(_SENTENCE_END.split(text)[0]))).items():
            holders[key][at] = _RELATED_WEIGHT * 2 * count / (count + 1)
        length = 1 - _LENGTH_PENALTY + _LENGTH_PENALTY * len(counts) / usual
        for key, count in counts.items():
            holders[key][at] = max(holders[key].get(at, 0), 2 * count / (count + length))
    return holders


def _spaced(name: str) -> str:
    return _HUMP.sub(" ", name)


def _keys(text: str) -> list[str]:
    return terms(text) + notions(text)
