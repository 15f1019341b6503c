# Steps, loss and other figures from any line that no other rule knows.
name: general

progress:
  cues: '(?i)loss|step|iter|epoch|batch|train|nll|cost|it/s|s/it|损失|迭代|轮|步'

  # Source code, command lines, dumps of settings, errors, and what recalls earlier losses.
  never: |
    (?x) ^ \s* (?: \#[ ] | // | \+[ ] | >>>[ ] | (?:def|if|elif|for|while|return|assert|import) [ ] )
    | \b (?: print | Namespace | \w*Config | \w*Arguments | dict | format | add_argument ) \(
    | (?: ^ | \s ) --[a-z] | \{ [\w.]* : \.\d f \} | % \.\d f | \b self\. | \w (?: Error | Warning ) :
    | (?i: \b (?: (?: resum | restor | load | sav ) (?: ed | ing ) | best ) [ ] [a-z ]{0,40}
           (?: step | iter\w* | epoch ) [ ] \d | improved? [ ] from | creased [ ] \( )
    | loss \w* [=:] [ ]? \[ [\d.]+ , [ ] [\d.]+ ,

  # The patterns below see a label in lower case, with "_" between its words. This one
  # finds what comes before the name.
  filler: |
    (?x) ^ (?: .* (?: ^ | _ ) (?: info | debug | warning | with | and | at | the | after
                                  | (?: for | in | of ) (?= _ (?: epoch | step | iter ) ) )
               (?: _ | $ ) )?
           (?: 代 | 的 | (?: is | was ) $ )?

  # These two see each word of a label. Where one matches a whole word, it holds for the rest of
  # the line.
  training: '(?:^|(?<=[_/.-]))(?:train(?:ing)?|trn?)(?:-\w+$)?(?![a-z])|^训练集?'
  validation: |
    (?x) (?: ^ | (?<=[_/.-]) )
         (?: val (?: id (?: ation | ating | ate )? )? | eval (?: uat (?: ion | ing | e ) )? | test (?:ing)?
           | dev | vali | tst | sanity | predict (?:ing)? | holdout )
         (?: -\w+$ )? (?: (?![a-z]) | (?=loss|acc) ) (?! \.py )
    | ^ (?: v | te ) (?= _loss ) | (?: 验证 | 测试 | 评估 ) 集?

  # The first that matches counts. Of two with the same meaning in a line, the earlier here does.
  names:
    - is: setting
      name: |
        (?x) (?: ^ | [_/.] ) (?: seed | num_workers | dropout | warmup_\w+ | \w+_(?: dir | path | every | freq )
             | (?: log | save | eval ) \w*_(?: interval | steps )
             | (?: max | num | n | total | start | train | num_train ) _ (?: epochs | iters ) | patience ) $
    - is: nothing
      name: |
        (?x) (?: ^ | [_/] ) (?: best | lowest | minimum | max | min | start | saved | saving | resumed? | resuming
                            | loaded | loading | checkpoint | accumulation | previous | from | to )
             _ (?: .*_ )? (?: steps? | iter\w* | epochs? | loss ) $
        | ^ (?: v_num | pid | line | port | loss_(?: weight | coef\w* | type ) | .*\.py ) $ | 最[佳好低小优]
        | ^ (?: val | valid | validation | eval | test ) $

    - {is: step_rate, name: '(?:^|[_/])(?:it|iters?|iterations?|steps?|batch(?:es)?)(?:/|_per_)(?:s|sec|second)$|^ups$'}
    - {is: step_time, name: '(?:^|_)(?:m?s|us|secs?|seconds|time)(?:/|_per_)(?:it|iter|iteration|step|batch)(?:_m?s)?$'}
    - {is: step_time, name: '^(?:(?:train|avg)[_/])?(?:(?:step|iter|iteration|batch)_?(?:time|cost|t)|dt|seconds)(?:_in)?(?:_(?:m?s|sec|avg))?$'}
    - {is: elapsed, name: '^(?:(?:time_)?elapsed(?:_time)?|(?:total|train|training|wall|cost|run)_?time|wall)(?:_(?:m?s|sec|min))?$|^(?:总耗时|已用时间?)$'}
    - {is: time, name: '^(?:time|took|time_(?:cost|used|taken))(?:_(?:m?s|sec))?$|^(?:耗时|用时|时间)$'}
    - {is: remaining, name: '(?:^|_)(?:eta|remain(?:ing)?|left|estimated)(?:_time)?$|^(?:预计)?剩余'}

    - {is: loss, name: '^(?:(?:train|training|avg)[_/])?(?:(?:total|tot|all|overall)_?loss|loss[_/](?:total|all|sum))$|总损失'}
    - is: loss
      name: |
        (?x) ^ (?: (?: train (?:ing)? | trn? | t | avg | average | mean | batch | step | iter | epoch | running
                     | current | cur | lm | reduced | smooth (?:ed)? | final | last | metrics | losses ) [_/.-]? )*
               loss (?:es)?
               (?: [_/.-] (?: train (?:ing)? | avg | average | mean | batch | step | epoch ) | _ (?: value | is | of ) )* $
        | ^ (?: 训练集? | 平均 | 当前 | 本轮 | 批次 | 上?的 )* (?: 损失 (?: 函数 )? 值? | loss 值? ) [为是]? $
    - {is: loss_part, name: 'loss.*[_/](?:step|epoch|batch)$'}

    - {is: step, name: '(?:^|[_/])(?:(?:global|g|acc)_?(?:step|iter|iteration)s?|num_updates|total_it)$|^全局步数?$'}
    - {is: step, name: '(?:^|[_/])(?:step|iter|iteration|itr)(?:_(?:num|number|no|id|idx))?$|^(?:it|steps|iters|iterations|updates?)$|^(?:训练|当前)?(?:步[数骤]?|迭(?:代次?数?)?)$|^训练次数$'}
    - {is: step, name: '(?:^|[_/])(?:mini)?batch(?:_(?:num|number|no|id|idx|index))?$|^batches$|^批次?$'}
    - {is: epoch, name: '(?:^|[_/])epoch(?:_(?:num|number|no|id|idx|train))?$|^(?:ep|epochs|(?:global_)?round|episode)$|^(?:训练|当前)?(?:轮[次数]?|周期)$'}
    - {is: rank, name: '^(?:global_)?rank$'}
    - {is: training, name: '^(?:train|training|fine-?tuning|训练中?)$'}

    - {is: figure, as: learning_rate, name: '^(?:train[_/])?(?:lr|learning[_-]?rate|学习率)$'}
    - {is: figure, as: grad_norm, name: '^(?:train[_/])?(?:g(?:rad(?:ient)?)?[_-]?norm|norm|梯度范数)$'}
    - {is: figure, name: 'loss_?(?:scale|time|ratio|tokens|std|var|diff|ppl)|(?:scale|time)_loss|lossless'}

    - {is: loss_part, name: 'loss|损失'}
    - {is: loss_part, name: '^(?:(?:train|training|avg|val|valid|test)[_/])?(?:nll|ce|xent|cross_?entropy|cost|objective)$'}
    - {is: loss_column, name: '^(?:total|box)$'}
