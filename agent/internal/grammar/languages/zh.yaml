# Chinese, simplified, with the commonest traditional forms. docs/language.md explains the format, and item.go the roles.
code: zh
script: Han

numbers: {零: 0, 〇: 0, 一: 1, 二: 2, 两: 2, 兩: 2, 三: 3, 四: 4, 五: 5, 六: 6, 七: 7, 八: 8, 九: 9}
multipliers: {十: 10, 百: 100, 千: 1000}
short_numbers: true

# What begins a note to keep.
notes: (请|帮我|请帮我|)记住

words:
  # What a device is
  thing=light: 灯, 燈, 电灯泡, 灯光, 燈光, 电灯, 電燈, 照明, 照明灯, 灯具, 灯泡, 光线, 光, 灯火, 光照, 光亮, 灯管, led灯, 日光灯, 照明(设备|系统), 光源
  word=desk thing=lamp: 台灯, 檯燈
  word=floor thing=lamp: 落地灯
  word=bedside thing=light: 床头灯
  word=ceiling thing=light: 吸顶灯, 顶灯, 天花板灯
  word=chandelier thing=light: 吊灯
  word=spot thing=light: 射灯
  word=night thing=light: 夜灯, 小夜灯
  word=strip thing=light: 灯带, 灯条
  word=sconce thing=light: 壁灯
  thing=switch: 开关, 開關
  thing=plug: 插座, 插头, 插排, 排插, 插线板, 插板, 电源(插座|插头), 插头插座, 插口
  thing=fan: 风扇, 風扇, 电扇, 电风扇, 风机
  word=ceiling thing=fan: 吊扇
  word=exhaust thing=fan: 排气扇, 排风扇, 换气扇
  thing=valve: 阀, 阀门, 閥門, 龙头, 水龙头
  thing=sprinkler: 喷头, 洒水器, 喷灌, 灌溉系统, 喷淋
  thing=motor: 电机, 马达
  thing=pump: 泵, 水泵
  thing=blind: 百叶窗, 百叶帘
  thing=curtain: 窗帘, 窗簾, 帘子, 帘
  thing=shade: 卷帘, 遮光帘, 遮阳帘
  thing=awning: 遮阳(篷|棚), 雨棚
  thing=window: 窗, 窗户, 窗子
  thing=door: 门, 門, 房门, 卷闸门, 卷帘门
  thing=gate: 院门, 闸门
  thing=lock: 锁, 鎖, 门锁, 門鎖
  thing=feeder: 喂食器, 喂食机, 投食器
  thing=sensor: 传感器, 感应器, 探测器
  thing=button: 按钮, 按键
  thing=thermostat: 温控器, 恒温器, 温控, 温控阀
  thing=heating: 暖气, 供暖, 采暖, 地暖, 暖氣
  thing=heater: 取暖器, 电暖器, 暖风机
  thing=radiator: 暖气片, 散热器
  thing=ac: 冷气, 冷氣
  thing=aircon: 空调, 空調
  thing=device: 设备, 电器, 东西
  all thing=device: 一切

  # Where it is
  room=house: 屋, 屋子
  room: 房间, 房間, 房里, 区域, 室内
  word=living: 客厅, 客廳, 起居室
  word=dining: 餐厅, 饭厅, 餐廳
  word=bedroom: 卧室, 臥室, 卧房, 睡房, 寝室
  word=master word=bedroom: 主卧, 主卧室
  word=second word=bedroom: 次卧, 次卧室
  word=guest word=bedroom: 客房, 客卧
  word=kid: 儿童房, 孩子, 小孩, 儿童
  word=bathroom: 浴室, 卫生间, 洗手间, 厕所, 衛生間, 洗澡间, 盥洗室, 卫浴间
  word=hall: 走廊, 过道, 走道, 大厅, 门厅
  word=entrance: 玄关, 入口, 门口
  word=stair: 楼梯, 楼梯间, 楼道
  word=basement: 地下室, 地窖
  word=playroom: 游戏室, 游戏房, 娱乐室
  word=laundry: 洗衣(房|间)
  word=outdoor: 室外, 户外, 外面, 屋外
  word=back word=yard: 后院
  word=front word=yard: 前院
  word=front thing=door: 前门, 正门, 入户门
  word=back thing=door: 后门
  word=side thing=door: 侧门
  word=kitchen: 厨房, 廚房
  word=garage: 车库, 車庫
  word=garden: 花园, 花園
  word=office: 办公室
  word=study: 书房, 書房
  word=studio: 工作室
  word=porch: 门廊
  word=patio: 露台, 庭院, 天井
  word=balcony: 阳台, 陽台
  word=attic: 阁楼
  word=lobby: 大堂
  word=closet: 衣帽间, 壁橱, 衣柜
  word=nursery: 婴儿房
  word=gym: 健身房
  word=media: 媒体室, 影音室
  word=pool: 泳池, 游泳池
  word=yard: 院子
  word=lawn: 草坪, 草地
  word=water: 水
  word=left: 左, 左(侧|边)
  word=right: 右, 右(侧|边)
  word=main: 主, 总
  word=ceiling: 天花板
  word=upstairs: 楼上
  word=downstairs: 楼下
  word=first word=floor: (一|1)(楼|层), 第一层
  word=second word=floor: (二|2)(楼|层), 第二层
  word=third word=floor: (三|3)(楼|层), 第三层
  word=first: 第一(个|)
  word=second: 第二(个|)
  word=third: 第三(个|)
  word=cat: 猫, 猫咪, 小猫
  word=dog: 狗, 狗狗, 小狗
  word=fish: 鱼
  word=pet: 宠物
  word=tv: 电视, 电视机
  word=fridge: 冰箱
  word=washing: 洗衣机
  word=coffee: 咖啡机
  word=motion: 人体, 动静
  word=kettle: 水壶, 烧水壶, 热水壶
  word=humidity: 湿度
  word=battery: 电量, 电池
  word=power: 功率
  word=flow: 流量
  word=leak: 漏水
  here: 这里, 这儿, 这边, 這裡, 此处, (这个|这间|这|本|当前)(房间|屋|屋子)
  house: 家, 家里, 家中, 全屋, 全家, 房子, 房屋, 公寓, 整(个|栋|间)(家|房子|屋子|房屋), (所有|每个|全部|各个)(的|)(房间|屋子), 到处, 住宅, 住处, 全房
  all: 所有, 全部, 全, 都, 全都, 每(个|一个|盏|一盏), 统统, 通通, 整个, 两个都
  it: 它, 它们, 他们
  that: 这, 那, (这|那)(个|些|盏|扇)

  # What to do. A generic verb both opens and switches on.
  verb: 调, 調, 设, 设置, 设定, 調整, 调整, 调节, 改, 更改, 变换, 变更, 转变, 改变, 修改, 换, 更换, 变, 弄, 转换, 转, 搞, 用, 使用, 选择
  verb to: (调|设|设置|设定|调整|调节|改|改换|替换|变换|转变|变更|置|更改|改变|修改|换|更换|变|弄|转换|转|切换|切|調|設)(到|成|为|至|為)
  verb=change weak=toggle: 切换
  verb=generic act=open: 开, 開, 打开, 打開, 开启, 開啟, 开开, 开起来, 开起, 开上
  verb=generic act=close: 关, 關, 关闭, 關閉, 关掉, 關掉, 关上, 關上, 关起来, 闭
  verb=generic act=open done: 开了, 打开了
  verb=generic act=close done: 关了, 关掉了, 关闭了, 关上了, 关好了
  verb act=on: 启动, 开机, 开通, 连通, 啟動, 启用, 运行, 接通, 激活, 通电, 执行, 开始, 开动
  verb act=off: 断开, 关机, 关停, 停止(供电|工作|运行), 取消激活, 切断, 断电, 禁用, 停用, 断掉, 关断
  verb act=on hint=light: 点亮, 點亮, 点开, 点上, 亮起, 亮起来, 照亮, 打亮
  verb act=on thing=light: 亮灯
  verb act=off hint=light: 熄灭, 熄滅, 熄, 熄掉, 灭, 灭掉, (熄|灭)了
  verb act=open: 拉开, 拧开, 敞开
  verb act=close: 拉上, 合上, 闭合, 拉起来, 拧上
  verb act=lock: 锁上, 上锁, 锁好, 锁住, 锁定, 反锁, 锁起来, 鎖上
  verb act=lock done: 锁了, 锁上了, 锁好了
  verb act=unlock: 解锁, 开锁, 解鎖, 解开
  thing=door verb act=lock: 门锁上, 门锁好, 门锁住
  verb act=stop: 停, 停止, 停下, 停掉, 停下来, 暂停, 停住
  verb act=feed hint=feeder: 喂, 喂食, 投喂, 投食, 出粮, 放粮, (加|添|放|喂)(点|些|一点)(粮|猫粮|狗粮|吃的), 加粮, 添粮
  verb act=on hint=sprinkler: 浇, 浇水, 浇灌, 灌溉, 洒水, 浇花
  verb act=stop hint=sprinkler: 停止(浇水|浇灌|灌溉|洒水|浇花)
  verb act=up: 升起, 升起来, 升上去, 拉起, 卷起, 收起
  verb act=down: 放下, 降下, 放下来, 降下来, 拉下, 拉下来
  verb=step act=up prop=level: (调|开|加|升|提)高, 增加, 提升, 上调, 升, 加, 往上调, 向上调
  verb=step act=down prop=level: (调|开|关|降|减)低, 减少, 下调, 降, 往下调, 向下调
  verb=step act=up prop=level force: (调|开|加|升|提)大, 增大, 增强, 加强, 调强, 变强
  verb=step act=down prop=level force: (调|开|关|降|减)小, 减弱, 调弱, 变弱, 削弱
  verb=step act=up prop=temperature: 升温, 加温, 调热
  verb=step act=down prop=temperature: 降温, 调凉
  verb=step act=up prop=brightness: (调|变|弄|开|增|加|提|調)亮, (调|开|变|弄)(得|的)(更|)(亮|明亮), (调|变)明亮
  verb=step act=down prop=brightness: (调|变|弄|开|减|关|調)暗, (调|开|变|弄)(得|的)(更|)(暗|柔和|昏暗), (调|变)(柔和|昏暗|暗淡)
  verb=step act=up prop=speed: 调快, 加快, 加速
  verb=step act=down prop=speed: 调慢, 减慢, 减速, 放慢
  vague act=down prop=color_temp: 调暖, 更暖, 暖(一点|一些)
  vague act=up prop=color_temp: 调冷, 更冷, 冷(一点|一些)
  act=up prop=brightness: 更亮, 更明亮, 更加(明亮|亮), 亮堂, (不|别|不要)(那么|这么)(暗|黑)
  act=up thing=light: (更多|多一点|多一些|多点)(的|)(光|灯光|光线|光亮)
  act=down thing=light: (更少|少一点|少一些|少点)(的|)(光|灯光|光线)
  act=up prop=level: 更(高|强)
  act=down prop=level: 更(低|弱)
  act=down prop=brightness: 更暗, 柔和, 更柔和, 暗淡, 更(暗淡|昏暗), (不|别|不要)(那么|这么)(亮|刺眼|明亮), 暗下(来|去)
  bright: 亮, 明亮
  dark: 暗, 昏暗
  big: 高
  small: 低
  big=force: 大
  small=force: 小
  act=up prop=temperature: (暖和|热)(一点|一点儿|一些|点|些), 更暖和
  act=down prop=temperature: (凉快|凉)(一点|一点儿|一些|点|些), 更凉快
  fast: 快
  slow: 慢
  undo: 撤销, 撤消, 撤回, 还原, 恢复原样, 改回去, 调回去, 撤销(刚才|上一步|上次)(的|)(操作|)
  emergency: 急停, 紧急停止, 紧急停机, 全部停止, 全部停下, 停止一切, 停止所有(设备|)
  routine: 场景, 模式, 例程, 程序

  # How things are
  is=generic state=open: 开着, 開著, 打开着, 已(经|)(打开|开启|开)
  is=generic state=close: 关着, 關著, 关闭着, 已(经|)(关闭|关掉|关上|关)
  is=generic state=open guess: (还|)(没|没有)关(好|上|掉|)
  is=generic state=close guess: (还|)(没|没有)(开|打开)
  is state=on: 亮着, 在运行, 运行中, 在转, 转着, 亮了
  is state=off: 灭着
  is state=lock: 锁着, 已(经|)(上锁|锁上|锁好|锁), 上着锁
  is state=unlock: 已(经|)解锁, (未|没|没有)(上锁|锁|锁好|锁上)
  state=wet: 湿了, 漏水了
  feel=dark: (太|太过|过于|好|很|真|非常|特别|有点|有点儿|有点太|有些|这么|比较)(暗|黑|昏暗|黑暗|暗淡), 不够(亮|明亮), 太弱, (我|)看不(清|见|清楚), 漆黑
  feel=glare: (太|太过|有点|有点儿|有点太|有些|过于|过)(亮|明亮|刺眼|耀眼|晃眼), (好|很|)晃眼, (好|很|)刺眼, 太强
  compare=above: 高于, 超过, 大于
  compare=below: 低于, 小于, 不到

  # Values
  prop=brightness: 亮度, 明暗, 明暗度, 明亮度, 光度, 强度, 光强, 照度, 明暗程度
  prop=color: 颜色, 顏色, 色彩, 色调, 色
  prop=color_temp: 色温
  prop=temperature: 温度, 气温, 室温
  prop=target: (设定|目标)(的|)温度, 设置的温度
  prop=tilt: 叶片, 叶片角度, 倾斜度, 倾角, 角度
  verb prop=tilt: 倾斜
  mode=heat: 制热
  mode=cool: 制冷
  spare mode=auto: 自动
  prop=speed: 速度, 风速, 转速, 风量, 风力
  prop=position: 位置, 开度, 开合度
  prop=state: 状态, 情况, 狀態
  percent_of: 百分之
  percent=100: 百分之百, 百分百
  kelvin_sign: 开尔文
  degrees: 度
  degrees scale=°C: 摄氏度
  degrees scale=°F: 华氏度
  scale=°C: 摄氏
  scale=°F: 华氏
  number=0.5 degrees: 半度
  portion: 份, 勺, 份(猫粮|狗粮|粮|食物)
  level=100: 最大, 最高, 最强, 最快, 最大值, 高档, 高速
  level=100 prop=brightness: 最亮
  level=1: 最小, 最低, 最弱, 最慢, 最小值
  level=1 prop=brightness: 最暗
  level=25: 低档, 低速
  level=50: 一半, 中等, 中档, 中速
  half: 半, 个半, 半个
  fully: 完全, 彻底, 到底
  bit: 一点, 一点儿, 一点点, 点, 点儿, 一些, 些
  amount=20: 一(档|级|格)
  amount=10: 稍微, 稍稍, 略微, 稍
  amount=40: 很多, 多一些
  white=1900: 烛光, 蜡烛光
  white=2700: 暖(光|白|白光|白色|色|色光|色调)
  white=4000: 冷(光|白|白光|白色|色|色光|色调), 自然光, 中性光
  white=6500: 日光, 日光色
  color=red: (红|紅|大红)(色|)
  color=green: (绿|綠)(色|)
  color=blue: (蓝|藍)(色|)
  color=yellow: (黄|黃)(色|)
  color=orange: (橙|橘|橘黄|橙黄)(色|)
  color=purple: 紫(色|)
  color=pink: (粉|粉红)(色|)
  color=white: 白(色|)
  color=cyan: 青(色|)
  color=gold: (金|金黄)色
  color=brown: (棕|褐)色
  color=gray: 灰色
  color=magenta: (品红|洋红)(色|)
  color=lavender: (薰衣草|淡紫)(色|)
  color=violet: 紫罗兰(色|)
  color=turquoise: (青绿|绿松石)色
  color=skyblue: 天蓝(色|)
  shade=light: 浅, 淡
  shade=dark: 深
  verb direction=forward: 正转
  verb direction=reverse: 反转, 倒转
  unit=1: 秒, 秒钟
  unit=60: 分钟, 分鐘
  unit=3600: (个|)(小时|小時|钟头)
  duration=900: 一刻钟

  # Small words
  glue=at: 在
  glue=within: 里, 裡, 里面, 里边, 中, 内, 以内, 之内
  glue: 的, 们, 个, 盏, 扇, 号, 我的, 我们的, 处于, 那里, 那边
  adjective: 智能, 智慧, 无线
  spare supply: 电源, 电, 供电, 电力
  me: 我, 我们, 咱们, 咱
  le: 了
  to: 到, 为, 至, 為
  to=tenths: 成
  from: 从, 由
  for: 持续
  wait_for: 过, 等, 再过
  now: 现在, 马上, 立刻, 立即
  later: 后, 以后, 之后, 後
  and: 和, 跟, 与, 及, 以及, 并, 并且, 同时, 顺便, 另外, 而且, 、
  also_has: 还有
  then: 然后, 接着, 随后, 然後
  so: 就, 那就, 那么, 的话, 则
  more_again: 再
  end: 。
  if: 如果, 要是, 假如, 若
  except: 除了, 除, 除开, 除去
  except_end: 以外, 之外, 外
  others: 其他, 其它, 其余, 别的, 剩下的
  again: 也, 也是, 也一样, 也要, 一样
  what_about: 呢
  or: 还是, 或, 或者
  if_only: 就好了, 就行, 就行了, 就可以了, 好了吧
  "yes": 是的, 对, 对的, 确认, 确定, 没错, 好的, 好
  "no": 算了, 取消, 不用了, 不了, 不是, 都不是

  # What kind of sentence
  please: 请, 請, 麻烦, 麻烦你, 烦请, 能不能够, 是否(可以|能), 请你, 帮我, 幫我, 帮忙, 帮, 给我, 替我, 为我, 劳驾, 拜托, 该, 是时候, 能不能, 可不可以, 能否, 可否, (好|行|可以)(吗|么|嘛), 好不好, 行不行, 吧, 一下, 下
  object: 把, 将, 將, 给, 让, 使
  want: (我|我们|)(想|要|需要), 来(点|一点|些|个)
  want=sure: 确保, (我|我们|)(想要|希望)
  want=not guess: (我|我们|)不(再|)需要
  can: 能, 可以, 能够
  is: 是, 现在是
  ask=whether: 是不是, 是否, 请问
  ask=any: 有没有
  exists: 有, 还有没有, 有任何, 有哪(个|盏|扇)
  ask=what: 什么, 怎么样, 如何, 怎样, 咋样, 还有多少, 还剩多少
  ask=any thing=device: 有(什么|啥)(东西|设备|电器)
  how_many: 多少
  ask=what prop=temperature: 多少度, 几度, 冷不冷, 热不热
  ask=what prop=target: (设|设定|设置)(的|的是|了|在|为|成|到)(多少度|几度)
  ask=what prop=brightness: 多亮
  ask=list: 哪(些|个|一个|盏|一盏|扇|一扇|几个), 几(个|盏|扇)
  asked: 吗, 嗎, 么, 了没, 了没有, 没有啊
  is state=lock asked: 锁(好|上|)了(没|没有)
  word=back thing=door verb act=lock: 后门锁(上|好|住)
  is=generic state=open asked=whether: 开没开(着|)
  is=generic state=close asked=whether: 关没关(好|上|)
  is state=lock asked=whether: 锁没锁(好|上|)
  is state=on asked=whether: 亮没亮, 亮不亮
  check: 看看, 看一下, 看下, 查看, 检查, 查一下, 查询, 查查, 告诉我, 我想知道, 确认一下, 显示
  chat: 还, 已经, 正在, 当前, 目前, 按下
  spare wake: 小爱(同学|), 小度(小度|), 天猫精灵, 小艺, 管家, 助手, 奥利, 奥莉, 奥力, 欧丽, 欧利, 欧莉, 欧力, 小冰, 小布
  filler: >-
    你, 您, 你好, 嘿, 嗨, 哎, 嗯, 呃, 啊, 呀, 啦, 哦, 哈, 嘛, 喔, 谢谢, 谢谢你, 多谢, 赶紧, 赶快, 先, 去, 来, 起来, 掉, 得, 一起, 一并,
    晚安, 早上好, 早安, 我(要|想|准备|该|)(睡觉|睡|休息|出门|走|回来|回家|到家)了, 该睡觉了, 天(黑|亮)了, 天太黑了, 我(要|想)(睡觉|看书|休息)
  reason=up: (我|)(觉得|)(有点|有点儿|太|好|很)冷(了|), 我(觉得|)冷(了|), (冷|冻)死(我|)了
  reason=down: (我|)(觉得|)(有点|有点儿|太|好|很)热(了|), 我(觉得|)热(了|), 热死(我|)了
  reason: >-
    (我|)(有点|太|好|很)(吵|闷|困|累)(了|), (我|)(眼睛|头)(疼|痛|不舒服|受不了)(了|), (这|这个|这样|)让我(不太|不|很不)舒服,
    我(要|想|准备)(看电影|看电视|做饭|吃饭|工作|学习|洗澡|午睡|起床|上床|上床睡觉|去睡觉|离开|出去|上班)(了|), 我(起床|醒|到)了, (为了|)省电, 睡觉, (睡觉|就寝)时间(到了|), 到睡觉(的|)时间了
  block=negated: 不, 别, 別, 不要, 不用, 不必, 不许, 不准, 不能, 不想, 勿, 请勿, 没, 没有, 未, 无需, 甭, 禁止, 除非
  block=help: 帮助, 你(能|会|可以)做什么
  block=reported: 说, 他, 她, 记住, 记得, 提醒, 假装, 以为, 听说
  block=timed: >-
    明天, 今天, 今晚, 明早, 明晚, 昨天, 昨晚, 后天, 早上, 上午, 中午, 下午, 晚上, 傍晚, 凌晨, 半夜, 每天, 每晚, 点钟, 点半, 时, 时候, 之前, 以前, 直到, 一会, 一会儿, 待会, 待会儿,
    等会, 等一下, 等下, 稍后, 稍等, 晚点, 早点, 定时, 计时器, 周末, 星期, 日落, 日出, 天黑, 天亮, 多久, 刚才
  block=unknown_word: 为什么, 怎么, 谁, 也许, 可能, 应该, 只, 保持, 留, 否则, 慢慢, 逐渐, 要不要, 该不该

classes:
  noun: thing word name room here house unknown
  setting: value percent level kelvin white color number

rules:
  - ^ [wake] comma|verb|please|object|want|thing|word|name|ask|check|feel|if|can =>
  - comma [wake] $ =>
  - thing [also_has] => and
  - '[also_has] thing is|ask => exists'
  - '[also_has] thing verb act done? asked => exists'
  - '[also_has] => and'
  - hint=sprinkler please? duration? [word=water] $ =>
  - ^ [me] object noun noun? glue? glue? noun? is => ask=whether
  - color|white [routine] =>
  - '[if_only] => please'
  - ^ [if can] => please
  - '[adjective] thing|name|word =>'
  - thing|name glue? [supply] =>
  - '[supply] => vague'
  - ^ [verb act=feed hint=feeder] comma|please|object =>
  - '[me] glue? noun => glue'
  - '[glue=at] verb => is'
  - ^ [thing=lock] please? all? noun => verb act=lock
  - noun|all [thing=lock] please $ => verb act=lock
  - '[that] room|house => glue'
  - ^ [that] word|name =>
  - '[that] => it'
  - word|name [house] => word=house
  - '[others glue?] => all'

  # Numbers and times
  - '[number degrees] => value=* degree'
  - mode [routine] =>
  - ask [routine] => prop=mode
  - '[number to=tenths] => tenths=*'
  - '[percent_of number] => percent=*'
  - '[number percent_sign] => percent=*'
  - '[number kelvin_sign] => kelvin=*'
  - prop=color_temp verb? to [number verb=generic act=open] $ => kelvin=*
  - '[number portion] => portions=*'
  - compare [number] => value=*
  - '[number bit] => block=timed'
  - ^ [bit] => block=timed
  - '[from percent|level|kelvin|white|color] verb|to =>'
  - '[wait_for duration later?] => delay=*'
  - '[duration later] => delay=*'
  - duration [glue=within] => block=timed
  - '[for] duration =>'
  - ^ [duration] verb|object|noun => block=timed
  - '[later|wait_for] => block=timed'
  - to|prop [number] => value=*
  - verb=step act prop [number] $ => value=*
  - '[half] => level=50'

  # 亮一点, 大一点
  - '[bright] bit => act=up prop=brightness'
  - '[dark] bit => act=down prop=brightness'
  - '[big=force] bit => act=up prop=level force'
  - '[small=force] bit => act=down prop=level force'
  - '[big] bit => act=up prop=level'
  - '[small] bit => act=down prop=level'
  - ^ [fast bit?] verb|object|please =>
  - '[fast] bit => act=up prop=speed'
  - '[slow] bit => act=down prop=speed'
  - '[bright] asked => state=on'
  - object noun noun? [bright] $ => verb act=on hint=light
  - '[bit] => amount=10'

  # 能…吗 asks for something to be done, and 吗 alone asks how things are.
  - ^ [can] => please=can
  - '[can] => guess please=can'
  - '[is] asked? $ => yes'
  - '[how_many] glue? noun => ask=list'
  - '[how_many] => ask=what'
  - '[exists] ask =>'
  - '[exists] => ask=any'
  - is|ask=whether|ask=any all? [verb=generic act=open done?] => is=generic state=open
  - is|ask=whether|ask=any all? [verb=generic act=close done?] => is=generic state=close
  - state|feel [le] =>
  - '[le] => done'
  - state|feel|ask [what_about] =>
  - '[what_about] => again'
  - '[so] => comma'
  - ^ [more_again] act|amount|verb=step =>
  - noun|it [more_again] act|amount|verb=step =>
  - '[more_again] => then'
  - '[or] => and=or'
  - '[is] state glue noun => relative'
  - '[object] verb => please'
