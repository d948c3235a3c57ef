# Chinese set phrases. en.yaml explains the format. Sentences have no space beside a Han character.
macros: |
  num <= \d+|[零一二两三四五六七八九十]+
  what <= (?P<what>.+?)
  rest <= (?P<what>.*?)
  ask <= 吗|么|没|没有
  any <= 有没有|是否有|是不是有|有
  away <= 离线|掉线|不在线|失联|没有?(?:反应|回应|响应)|连不上|断线|断网
  faulty <= 坏了?|坏掉|故障|出故障|有故障|出问题|有问题|异常|不正常
  timer <= 定时(?:任务|器)?|计时器?|延时|预约|提醒|计划|安排|倒计时
  week <= (?:这个?|本)?(?:周|星期|礼拜)
  past <= 今天|昨天|昨晚|今早|前天|刚才|这周|本周|今晚|早上|上午|下午|(?:小时|分钟)[以之]?前

courtesies: |
  <= ^(?:请问|请你|请|麻烦你?|帮我|那个|嗯|,)+|(?:[,。.?!]|\s|谢谢|呢|啊|呀|吧)+$
keep: |
  打开 <= 保持(?:开着|打开|开启)?|一直(?:开着?|亮着?)
# 电视关了？ asks what 电视关了吗 does.
questions: |
  ${1}了吗? <= (.)[啦咯喽][啊呀吧嘛哦]*!?\?
  ${1}吗? <= ([了过][^,。?吗么没不好行以呢]*?)[啊呀吧嘛哦呢]*!?\?
  ${1}门和窗${2} <= ^(.*)门窗(.*[吗么没].*)$
doers: |
  gateway <= 你
  speaker <= 我[^们的家]

requests: |
  bedtime <= 晚安|(?:我们?)?(?:要|想|准备|该|去|要去)?睡觉?了|睡觉
  take_back <= 算了|不用了|取消(?:掉|刚才的?|刚才那个|那个|它|上一个)?|当我没说|刚才的不要了
  cancel_all <= (?:取消|删除|清除|清空)(?:所有|全部)的?{timer}|把?(?:所有|全部)的?{timer}都?(?:取消|删)[掉除]?了?
  cancel <= (?:取消|删除|删掉|清除){rest}的?(?P<timer>{timer})|把?{rest}的?(?P<timer>{timer})(?:取消|删)[掉除]?了?
  release <= (?:取消|解除){rest}的?暂停|恢复(?P<what>.*(?:浇水|浇灌|灌溉|喂食))
  cancel <= 取消{what}
  skip <= (?:跳过|取消)(?:下一?次的?)?{what}|(?P<what>(?:今|明|后|周|星期).+?)(?:不用|不要|别|不)(?P<what>浇.*?|喂.*?)了
  hold perhaps <= 暂停{what}(?P<n>{num})个?(?:天|(?P<weeks>周|星期)|(?P<hours>小时))|把?{what}暂停(?P<n>{num})个?(?:天|(?P<weeks>周|星期)|(?P<hours>小时))
  hold perhaps <= 暂停(?P<what>.+到.+|.*(?:浇水|浇灌|灌溉|喂食))|把?{what}暂停(?P<what>直?到.+)
  watch <= (?:等到?|当|如果|要是)?(?P<what>.+?(?:[开关锁停灭亮湿闭]|[关锁][上好]|关掉|停止|漏水))(?:了|的时候|时|以后|之后|后|的话)+,?(?:就|请)?(?:告诉|通知|提醒|叫)我(?:一[下声])?

  time_left <= {rest}还(?:剩下?|有|要|需要)(?:多久|多长时间|多少时间|几分钟|多少分钟)(?:结束|关|停)?
  agenda <= {rest}(?:都?有(?:什么|哪些)|有没有|查看|看看|列出){timer}|{rest}有{timer}吗|下一?次{what}是?(?:什么时候|几点)
  batteries <= (?:(?P<whether>{any})|有?哪些|哪个|什么)?(?:设备|传感器|东西)?的?(?:(?:电量|电池)(?:低|不足|快?没电)|快?没电|低电量|(?:需要|该|要)换电池)了?的?(?:设备)?(?P<whether>{ask})?
  offline <= 有?(?:哪些|哪个|什么){rest}{away}了?
  offline whether <= {any}{rest}{away}了?的?(?:设备)?{ask}?|{what}{away}了?{ask}
  online whether <= {what}都?在线{ask}
  stopped whether <= (?:现在)?(?:急停|紧急停止)(?:还|是)?(?:开着|开了|按下了|启动了|生效了?){ask}
  locked_out <= (?:(?P<whether>{any})|有?哪些){rest}被(?:锁定|停用)了?{ask}?
  on_hold <= 有?哪些{rest}被?暂停了?|{any}?{what}被?暂停[了着]?(?P<whether>{ask})
  broken <= 有?(?:哪些|哪个|什么){rest}{faulty}了?的?
  broken whether <= (?:家里)?{any}(?:什么)?(?:设备|东西)?(?:{faulty}|问题)了?{ask}?|{what}{faulty}了?{ask}
  healthy whether <= {what}都?还?(?:正常|没问题){ask}

  why_not <= (?:刚才)?(?:为什么|为啥|怎么)(?:刚才)?(?:没有?成功|失败了?|不行|没有?反应|被拒绝了?|没有?执行)|为什么|怎么回事
  why_not <= {rest}(?:为什么|为啥|怎么){rest}(?:没有|没|不能|不){what}
  who <= {rest}是(?:不是)?[你我](?P<what>[开关打锁解浇喂].*?)的{rest}{ask}?
  who <= {rest}是?谁{what}的?|{rest}(?:为什么|为啥){what}
  water <= {rest}(?:一共)?用了多少升?水|{rest}的?用水量是?(?:多少)?
  energy <= {rest}(?:一共)?[用耗]了(?:多少度?|几度)电|{rest}的?[用耗]电量是?(?:多少)?
  how_often <= {what}[了过]+(?:几|多少)[次回遍]{rest}
  how_long <= {what}了?(?:多久|多长时间|多少分钟|几分钟)了?{rest}
  when <= {rest}是?(?:什么时候|几点|啥时候|什么时间){rest}的?
  present <= .*超过.*
  was whether throughout <= {what}(?:一直|一?整天)都?是?(?P<what>.+着)的?{ask}
  was whether <= (?P<what>.*{past}.*漏)过?水[了过]?{ask}
  did perhaps <= {rest}哪些(?P<what>.+)过{rest}
  did whether <= (?P<what>.+)过{rest}{ask}|{rest}有没有(?P<what>.+)过{rest}|(?P<what>.*(?:浇|喂).*?)了{rest}{ask}|{rest}有没有(?P<what>(?:浇|喂).*)
  was whether <= (?P<what>.*{past}.*(?:着|运行))了?{ask}
  did whether <= (?P<what>.*{past}.+?)了{rest}{ask}

rewrites: |
  <= 上一?次|最后一次|最近一次|最后|最近|有人|已经|一共|总共|被|是|我们?|你|过
  漏水湿了 <= 有?漏$
  按下 <= 按下?$
  门锁上 <= 门锁$
  浇水 <= 浇\s*水?

times: |
  every weekday=1 weekday=2 weekday=3 weekday=4 weekday=5 <= 每?个?(?:周|星期|礼拜)一[到至](?:周|星期|礼拜)?五
  until <= 直到|一直到|到(?P<after>{num}[点:]|\d+ :|明|后天|今|[早晚]上|[上中下]午|凌晨|傍晚|半夜|日[出落]|天[黑亮]|下个?(?:周|星期)|{week})
  span=3600 <= (?:过去|最近)的?(?P<n>{num})个?小时[内里]?
  span=86400 <= (?:过去|最近)的?(?P<n>{num})天[内里]?
  ago=1800 <= (?P<before>^|[^个])半个?小时[以之]?前
  ago=3600 <= (?P<n>{num})个?小时[以之]?前
  ago=60 <= (?P<n>{num})分钟[以之]?前
  span=1800 <= 刚才|刚刚
  every <= 每天|天天|每日|每个?(?P<after>晚|周|星期|礼拜|工作日)
  every weekday=1 weekday=2 weekday=3 weekday=4 weekday=5 <= 工作日
  weeks=1 <= 下个?(?P<after>周|星期|礼拜)
  weeks=-1 <= (?P<before>^|[^早晚关锁])上个?(?P<after>周|星期|礼拜)
  weekday=6 weekday=0 <= (?:这个?)?周末
  weekday=1 <= {week}一
  weekday=2 <= {week}二
  weekday=3 <= {week}三
  weekday=4 <= {week}四
  weekday=5 <= {week}五
  weekday=6 <= {week}六
  weekday=0 <= {week}[日天]
  week <= (?:这个?|本)(?:周|星期)
  day=2 <= 后天
  day=-2 <= 前天
  day=1 <= 明天|明(?P<after>[早晚])
  day=-1 part=night <= 昨天?(?:晚上?|夜里?)
  day=-1 <= 昨天
  day=0 <= 今天|今(?P<after>[早晚])
  part=morning <= 在?(?:早上|早晨|上午|清晨|凌晨)|(?P<before>\x{e002})早[上晨]?
  part=noon <= 在?中午
  part=afternoon <= 在?下午
  part=evening <= 在?傍晚
  part=night <= 在?(?:晚上|夜里|半夜)|(?P<before>\x{e002})晚上?
  clock <= 在?(?P<h>\d+) [:] (?P<m>\d\d)
  clock=30 <= 在?(?P<h>{num})点半
  clock=15 <= 在?(?P<h>{num})点一刻
  clock <= 在?(?P<h>{num})点(?:(?P<m>{num})分(?P<after>[^钟]|$)|(?P<m>\d\d|[二三四五]?十五?)(?P<after>[^分秒个小]|$)|[钟整])
  # 一点 by itself is "a bit".
  clock <= (?P<before>\x{e002})(?P<h>{num})点(?:的时候)?|在?(?P<h>\d+|二?十[一二三四五六七八九]?|[零两二三四五六七八九])点(?:的时候)?
  sun=sunset <= 在?(?:日落|天黑|太阳落山)(?:的时候|时)?
  sun=sunrise <= 在?(?:日出|天亮)(?:的时候|时)?
