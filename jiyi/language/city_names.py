"""A city's name in the other language, so that forgetting 郑州 reaches "Zhengzhou"."""

from collections import defaultdict
from functools import cache

from jiyi.language.places import place_key

_CITIES = """
北京 Beijing; 上海 Shanghai; 天津 Tianjin; 重庆 Chongqing; 广州 Guangzhou; 深圳 Shenzhen; 杭州 Hangzhou; 南京 Nanjing;
苏州 Suzhou; 成都 Chengdu; 武汉 Wuhan; 西安 Xi'an; 西安 Xian; 郑州 Zhengzhou; 长沙 Changsha; 沈阳 Shenyang;
青岛 Qingdao; 济南 Jinan; 大连 Dalian; 厦门 Xiamen; 福州 Fuzhou; 宁波 Ningbo; 无锡 Wuxi; 合肥 Hefei; 昆明 Kunming;
哈尔滨 Harbin; 长春 Changchun; 石家庄 Shijiazhuang; 太原 Taiyuan; 南昌 Nanchang; 贵阳 Guiyang; 南宁 Nanning;
海口 Haikou; 三亚 Sanya; 兰州 Lanzhou; 西宁 Xining; 银川 Yinchuan; 拉萨 Lhasa; 呼和浩特 Hohhot; 佛山 Foshan;
东莞 Dongguan; 珠海 Zhuhai; 惠州 Huizhou; 汕头 Shantou; 温州 Wenzhou; 绍兴 Shaoxing; 嘉兴 Jiaxing; 金华 Jinhua;
常州 Changzhou; 南通 Nantong; 徐州 Xuzhou; 扬州 Yangzhou; 泉州 Quanzhou; 烟台 Yantai; 潍坊 Weifang; 威海 Weihai;
洛阳 Luoyang; 开封 Kaifeng; 唐山 Tangshan; 保定 Baoding; 桂林 Guilin; 柳州 Liuzhou; 绵阳 Mianyang; 宜昌 Yichang;
丽江 Lijiang; 包头 Baotou; 高雄 Kaohsiung; 台中 Taichung; 台南 Tainan; 澳门 Macau; 大阪 Osaka; 京都 Kyoto;
横滨 Yokohama; 釜山 Busan; 河内 Hanoi; 清迈 Chiang Mai; 孟买 Mumbai; 新德里 New Delhi; 旧金山 San Francisco;
西雅图 Seattle; 波士顿 Boston; 华盛顿 Washington; 休斯顿 Houston; 迈阿密 Miami; 亚特兰大 Atlanta; 费城 Philadelphia;
达拉斯 Dallas; 奥斯汀 Austin; 波特兰 Portland; 蒙特利尔 Montreal; 渥太华 Ottawa; 曼彻斯特 Manchester;
爱丁堡 Edinburgh; 伯明翰 Birmingham; 利兹 Leeds; 慕尼黑 Munich; 法兰克福 Frankfurt; 米兰 Milan; 日内瓦 Geneva;
巴塞罗那 Barcelona; 堪培拉 Canberra; 惠灵顿 Wellington; 开普敦 Cape Town
"""
CHINESE_NAMES = tuple(row.split()[0] for row in _CITIES.split(";"))


def other_names(city: str) -> set[str]:
    return set(_names().get(place_key(city), ()))


@cache
def _names() -> dict[str, set[str]]:
    from babel import Locale

    pairs = [row.split(maxsplit=1) for row in _CITIES.split(";")]
    for zone, named in Locale("zh").time_zones.items():  # Babel names one city in each zone.
        if "city" in named and not zone.startswith(("Etc", "Antarctica")):
            pairs.append([named["city"], zone.rpartition("/")[2].replace("_", " ")])
    names = defaultdict(set)
    for chinese, english in pairs:
        names[place_key(chinese)].add(english.strip())
        names[place_key(english)].add(chinese)
    return dict(names)
