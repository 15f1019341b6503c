#include <algorithm>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/formats/log/parsed_log.h"

namespace tracectl {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

// The steps and the training losses, in order: "#10 2.31 #20 nan".
std::string CourseOf(absl::string_view text) {
  const ParsedLog log(RuleSet::Presets(), text);
  std::vector<std::string> parts;
  for (const auto& [ordinal, entry] : log.sink.entries) {
    if (entry.role == Role::kStep) {
      const size_t at = entry.args.find(R"("step":)") + 7;
      parts.push_back("#" + entry.args.substr(at, entry.args.find(',', at) - at));
    }
    if (entry.role == Role::kLoss) parts.push_back(absl::StrCat(entry.event.value));
    if (entry.role == Role::kDivergence) parts.emplace_back("nan");
  }
  return absl::StrJoin(parts, " ");
}

std::vector<double> StepSecondsOf(absl::string_view text) {
  const ParsedLog log(RuleSet::Presets(), text);
  std::vector<double> seconds;
  for (const auto& [ordinal, entry] : log.sink.entries) {
    if (entry.role == Role::kStep) seconds.push_back(std::round(entry.event.dur_ns / 1e6) / 1e3);
  }
  return seconds;
}

struct CourseCase {
  const char* log;
  const char* course;
};

// clang-format off
constexpr CourseCase kSpellings[] = {
    {"iter 10: loss 2.31", "#10 2.31"},
    {"step=10 loss=2.31 lr=3e-4", "#10 2.31"},
    {"INFO:tensorflow:loss = 2.31, step = 10 (0.2 sec)", "#10 2.31"},
    {"{'step': 10, 'train/loss': np.float64(2.31)}", "#10 2.31"},
    {R"({"global_step": 10, "loss": "2.31", "epoch": 0.5})", "#10 2.31"},
    {"OrderedDict([('step', 10), ('loss', 2.31)])", "#10 2.31"},
    {"step 1,000/20,000 | loss tensor(2.3100, device='cuda:0', grad_fn=<MeanBackward0>)", "#1000 2.31"},
    {"[120/5000] loss: 2.31", "#120 2.31"},
    {"loss: 2.31  [ 6400/60000]", "#6400 2.31"},
    {"Epoch [2/3](40/240) loss:2.310 lr:0.0005 epoch_Time:3.0min:", "#40 2.31"},
    {"[2/25][50/1583]\tLoss_D: 0.512\tLoss_G: 3.1\tD(x): 0.7", "#50 0.512"},
    {"[1,  2000] loss: 2.31", "2.31"},
    {"Train Epoch: 1 [640/60000 (1%)]\tLoss: 2.310000", "#640 2.31"},
    {"Epoch: [0][10/500]\tTime  0.3 ( 0.4)\tLoss 2.3100e+00 (2.5e+00)\tAcc@1  1.5 ( 1.2)", "#10 2.31"},
    {"| epoch   1 |   200/ 2983 batches | lr 20.00 | ms/batch 35.1 | loss  2.31 | ppl 10.07", "#200 2.31"},
    {"| end of epoch   1 | time: 12.1s | valid loss  5.54 | valid ppl   254.69", ""},
    {"epoch 001:    100 / 1101 loss=2.31, nll_loss=1.9, ppl=3.7, num_updates=100, wall=31", "#100 2.31"},
    {"(epoch: 1, iters: 100, time: 0.21, data: 0.3) G_GAN: 1.1 loss_G: 2.31", "#100 2.31"},
    {"Batch    40  of    241.    Elapsed: 0:00:15.  Loss: 2.31", "#40 2.31"},
    {"epoch: 1 step: 1875, loss is 2.31", "#1875 2.31"},
    {"Average loss at step 100: 2.31", "#100 2.31"},
    {"Training loss (for one batch) at step 200: 2.31", "#200 2.31"},
    {"Cost after iteration 100: 0.693", "#100 0.693"},
    {"After 1000 training step(s), loss on training batch is 2.31.", "2.31"},
    {"Iter 1280, Minibatch Loss= 2.31, Training Accuracy= 0.5", "#1280 2.31"},
    {"Epoch: 0001 cost= 1.184", "#1 1.184"},
    {"step:20,loss:2.31acc:0.5", "#20 2.31"},
    {"step 20 loss 2.31/2.55", "#20 2.31"},
    {"[test] step 20 train_loss 2.31", "#20 2.31"},
    {"it 20 train_loss -0.231", "#20 -0.231"},
    {"Step 5 - Loss - 2.31", "#5 2.31"},
    {"step 5 ==> loss -> 2.31", "#5 2.31"},
    {"[Epoch 3/200] [Batch 7/938] [D loss: 0.512] [G loss: 1.2]", "#7 0.512"},
    {"I0620 00:00:05.123456 1234 solver.cpp:218] Iteration 20 (8.1 iter/s, 2.4s/20 iters), loss = 2.31", "#20 2.31"},
    {"[06/20 00:00:05] d2.utils.events INFO:  eta: 0:01:00  iter: 19  total_loss: 2.31  loss_cls: 1.1", "#19 2.31"},
    {"06/20/2024 00:00:05 - INFO - __main__ -   global step 10, epoch: 1, batch: 4, loss: 2.31", "#10 2.31"},
    {"2024-06-20 00:00:05,100 - train.py[line:45] - INFO: Step 10: aux_loss 0.1 loss 2.31", "#10 2.31"},
    {"<epoch:  1, iter:   1,200, lr:2.000e-04> l_pix: 2.3e-02 loss: 2.31", "#1200 2.31"},
    {"[2024-06-20 00:00:05 INFO] Step 50/100000; acc:  4.2; ppl: 91.0; xent: 4.51; lr: 0.1; 31 sec", "#50 4.51"},
    {"1epoch:train:1-50batch: iter_time=0.002, loss_ctc=3.1, loss=2.31", "2.31"},
    {"epoch: 1, lr: 1.00e-03 - train loss: 2.31 - valid loss: 2.5, valid WER: 31.0", "#1 2.31"},
    {"Epoch 3 | Val: loss 0.61 acc 0.8 | Train: loss 0.512 acc 0.9", "#3 0.512"},
    {"Epoch 3: v_loss 0.61  loss 0.512", "#3 0.512"},
    {"Epoch 3 | Tr.Loss: 0.512 | Val.Loss: 0.6", "#3 0.512"},
    {"Epoch 3 trainLoss 0.512 valLoss 0.61", "#3 0.512"},
    {"\tTrain Loss: 0.512 | Train PPL: 1.6\n\t Val. Loss: 0.611 |  Val. PPL: 1.8", "0.512"},
    {"train Loss: 0.512 Acc: 0.7\nval Loss: 0.611 Acc: 0.6", "0.512"},
    {"Test set: Average loss: 0.0412, Accuracy: 9871/10000 (99%)", ""},
    {"Epoch 3, loss on validation set: 0.611", ""},
    {"Epoch 3, loss (val): 0.611, loss (train): 0.512", "#3 0.512"},
    {"Epoch 3: best loss 0.412, loss scale 1024.0", ""},
    {"Epoch 00003: loss improved from 0.611 to 0.512, saving model to m.h5", ""},
    {"[3]\ttrain-logloss:0.512\tvalid-logloss:0.611", "0.512"},
    {"|    loss                 | 0.512 |", "0.512"},
    {"第 3 轮，第 100 步，损失：0.512，学习率：0.001", "#100 0.512"},
    {"第3轮训练损失为0.512，验证集损失为0.611", "#3 0.512"},
    {"第100次迭代，loss值为：0.512", "#100 0.512"},
    {"训练次数：100，Loss：0.512\n整体测试集上的Loss：31.5", "#100 0.512"},
    {"轮次【2/10】 批次【40/240】 平均损失＝0.512", "#40 0.512"},
    {"🚀 Step 10 → Loss: 2.31 ✅", "#10 2.31"},
    {" 20%|##5    | 20/100 [00:10<00:40,  2.00it/s, loss=2.31]", "#20 2.31"},
    {"Steps:  20%|██  | 20/100 [00:10<00:40,  2.00it/s, lr=1e-5, step_loss=0.0231]", "#20 0.0231"},
    {"loss: 2.31: : 20it [00:10,  2.00it/s]", "#20 2.31"},
    {"Epoch 1/4:  20%|██  | 92/465 [00:21<01:29,  4.18img/s, loss (batch)=1.27]", "#92 1.27"},
    {"Validation DataLoader 0:  20%|██  | 2/10 [00:01<00:04, 2.00it/s, loss=2.31]", ""},
    {"Epoch 0/9 ━━━━╺━━━ 40/80 0:00:05 • 0:00:05 8.00it/s v_num: 0 train_loss: 2.310", "#40 2.31"},
    {"40/391 [==>.......] - ETA: 1:00 - loss: 2.31 - accuracy: 0.1", "#40 2.31"},
    {"391/391 ━━━━━━━━━━ 5s 10ms/step - accuracy: 0.1 - loss: 2.31 - val_loss: 2.5", "#391 2.31"},
    {"391/391 - 5s - loss: 2.31 - val_loss: 2.5 - 5s/epoch - 13ms/step", "#391 2.31"},
    {" [=====>....]  Step: 41ms | Tot: 2s10ms | Loss: 2.310 | Acc: 10.1% (647/6400) 50/391", "#50 2.31"},
    {"Step\tTraining Loss\tValidation Loss\n10\t2.31\t2.5\n20\tNo log\t2.4\n30\t2.1\t2.3", "#10 2.31 #30 2.1"},
    {"| epoch | train_loss | val_loss |\n|---|---|---|\n| 1 | 2.31 | 2.5 |\n| 2 | 2.1 | 2.4 |", "#1 2.31 #2 2.1"},
    {"epoch     train_loss  valid_loss  time\n0         2.31        2.5         00:12", "#0 2.31"},
    {"Epoch  Train Loss  Val Loss\n1      2.31        2.5", "#1 2.31"},
    {"\"step\";\"loss\"\n\"49.0\";\"2.31\"", "#49 2.31"},
    {"epoch,step,train_loss,val_loss\n0,49,2.31,\n0,49,,2.5\n0,99,2.1,", "#49 2.31 #99 2.1"},
    {"  Epoch  gpu_mem  box  obj  total  size\n  0/9  2.4G  0.1  0.2  0.312  640:  50%|██  | 5/10 [00:05<00:05,  1.00it/s]", "#5 0.312"},
};

constexpr CourseCase kCourses[] = {
    // Counting on across epochs: with a length, without one, and under a heading.
    {"Epoch 1 step 20/30 loss 3.0\nEpoch 2 step 10/30 loss 2.0\nEpoch 4 step 5/30 loss 1.0", "#20 3 #40 2 #95 1"},
    {"epoch 0 iter 0 loss 3.0\nepoch 0 iter 9 loss 2.5\nepoch 1 iter 0 loss 2.0", "#0 3 #9 2.5 #10 2"},
    {"Epoch 1/2\n8/8 - 1s - loss: 3.0\nEpoch 2/2\n8/8 - 1s - loss: 2.0", "#8 3 #16 2"},
    {"Epoch 1/2\n8/8 [========] - 1s - loss: 3.0\nEpoch 2/2\n8/8 [========] - 1s - loss: 2.0\n"
     "2/2 [========] - 0s - loss: 2.55", "#8 3 #16 2"},
    {"iter 5/9 loss 3.0\nepoch 1 done, loss 2.75\niter 5/9 loss 2.0", "#5 3 #14 2"},
    // A job that starts again is not counted on.
    {"epoch 1 step 10 loss 3.0\nepoch 2 step 20 loss 2.0\nepoch 1 step 10 loss 3.1", "#10 3 #20 2 #10 3.1"},
    {"step 10/50 loss 3.0\nstep 20/50 loss 2.0\nstep 10/30 loss 3.1", "#10 3 #20 2 #10 3.1"},
    // A second line, or a frame that is drawn again, adds nothing.
    {"step 10 loss 2.3141\nINFO step 10 loss 2.3141\n{'iter': 10, 'train_loss': 2.314}", "#10 2.3141"},
    {"iter 0: loss 4.1\niter 10: loss 3.1\nstep 20: train loss 2.55, val loss 2.6\niter 20: loss 2.1", "#0 4.1 #10 3.1 #20 2.1"},
    {"Epoch 0:  0%| | 0/4 [00:00<?, ?it/s]\rEpoch 0: 25%|#| 1/4 [00:01<00:03, 1.00it/s]\r"
     "Epoch 0: 25%|#| 1/4 [00:01<00:03, 1.00it/s, loss=3.0]\rEpoch 0: 50%|#| 2/4 [00:02<00:02, 1.00it/s, loss=3.0]\r"
     "Epoch 0: 50%|#| 2/4 [00:02<00:02, 1.00it/s, loss=2.0]", "#1 3 #2 2"},
    {"step 1 loss 3.0\nstep 2 loss 3.0", "#1 3 #2 3"},
    {"Resumed at step 500, loss 2.75\nEpoch 7 loss 2.5\nEpoch 8 loss 2.4\nEpoch 9 loss 2.3", "#7 2.5 #8 2.4 #9 2.3"},
    {"Epoch 1 loss 3.0\nEpoch 2 loss 2.0\nBest model at epoch 1 with loss 3.0", "#1 3 #2 2"},
    {"[batch=1/9]\n loss: 3.11\n[batch=2/9]\n loss: 2.11\n[batch=3/9]\n loss: 1.11", "3.11 2.11 #3 1.11"},
    // Validation with no title.
    {"Epoch 1 [10/20] loss 3.0\nEpoch 1 [20/20] loss 2.0\nEpoch 1 [2/2] loss 2.75\nEpoch 2 [10/20] loss 1.0", "#10 3 #20 2 #30 1"},
    // With no loss, steps count once they are seen to advance.
    {"Batch [50] acc=0.21\nBatch [100] acc=0.22\nBatch [150] acc=0.23", "#100 #150"},
    {"step 1 loss 3.0\nstep 2 loss NaN\nstep 3 loss -inf", "#1 3 #2 nan #3 nan"},
    // What a preset reports is not reported again.
    {" iteration 1/ 9 | elapsed time per iteration (ms): 5.0 | lm loss: 3.0 |\nstep 1 loss 3.00\nstep 2 loss 2.51", "#1 3"},
    {"[Rank 0] step=1, skipped=0, lr=[0.1]\nstep 1 loss 3.0\n[Rank 0] step=2, skipped=0, lr=[0.1]\nstep 2 loss 2.0", "#1 3 #2 2"},
};

constexpr const char* kNoLogs[] = {
    "loss = 0.0\nbest_loss = 1e9\nrunning_loss = 0.5\nfor step in range(10):\n    loss = loss / 4\n    step += 1",
    R"(print(f"step {step}: loss {loss:.4f}")  # step 10: loss 2.31)",
    "# iter 10: loss 2.31",
    "epochs: 10\nstep: 100\nloss: 1.0\nloss_weight: 0.125\naux_loss_coef: 0.001\nlr: 0.000125",
    "Namespace(epoch=10, step=100, loss=0.125, lr=0.001)",
    "{'epoch': 10, 'lr': 0.000125, 'seed': 1, 'mask_loss': 0.5}",
    "python train.py --step 100 --loss 0.125",
    "Downloading torch-2.1.0.whl (670.2 MB)\n   ━━━━━━━━ 670.2/670.2 MB 9.1 MB/s eta 0:00:00\nCollecting iterators==1.2.3",
    "Step 1/9 : FROM ubuntu:22.04\nStep 2/9 : RUN make\nStep 3/9 : COPY . .",
    "Generating train split: 10%|#| 1/10 [00:01<00:09, 1.00it/s]\rGenerating train split: 20%|#| 2/10 [00:02<00:08, 1.00it/s]",
    "10 packets transmitted, 9 received, 10.5% packet loss, time 9012ms",
    "| Model | Epochs | Loss |\n| small | 10 | 2.31 |",
};
// clang-format on

TEST(ProgressTest, ReadsTheWaysThatPeoplePrint) {
  for (const auto& [log, course] : kSpellings) EXPECT_EQ(CourseOf(log), course) << log;
}

TEST(ProgressTest, FollowsOneSeriesOfStepsAndOneOfLosses) {
  for (const auto& [log, course] : kCourses) EXPECT_EQ(CourseOf(log), course) << log;
}

TEST(ProgressTest, FindsNothingInWhatIsNoLog) {
  for (const char* text : kNoLogs) {
    const ParsedLog log(RuleSet::Presets(), text);
    EXPECT_THAT(log.events(), IsEmpty()) << text;
    EXPECT_FALSE(log.parser.matched()) << text;
  }
}

TEST(ProgressTest, NamesFiguresAndRanks) {
  const ParsedLog log(RuleSet::Presets(), R"(
2024-06-20 00:00:01,000 INFO pid 77 [Rank 3] step 1/9 | Train Loss: 2.5 | LR: 1e-3 | gnorm inf
2024-06-20 00:00:03,500 INFO pid 77 [Rank 3] step 3/9 | Train Loss: nan | Top-1 Acc 12.5%
2024-06-20 00:00:04,000 INFO pid 77 [Rank 3] Validation: loss 2.75, test_acc 0.5
)");
  EXPECT_THAT(log.events(),
              ElementsAre(R"(step 1..1 rank 3 {"step":1,"steps":1,"total_steps":9})",
                          "loss=2.5 @1 rank 3", "learning_rate=0.001 @1 rank 3",
                          R"(infinite_grad_norm @1 rank 3 {"step":1,"line":2})",
                          R"(step 1..3.5 rank 3 {"step":3,"steps":2,"total_steps":9})",
                          R"(nan_loss @3.5 divergence rank 3 {"step":3,"line":3})",
                          "top-1_acc=12.5 @3.5 rank 3", "eval_loss=2.75 @4 rank 3",
                          "test_acc=0.5 @4 rank 3"));
}

TEST(ProgressTest, TimesStepsByWhatTheirLinesTell) {
  const auto with = [](const std::vector<std::string>& tails) {
    std::string log;
    for (size_t i = 0; i < tails.size(); ++i) {
      absl::StrAppend(&log, "step ", 10 * (i + 1), " loss 2.5 ", tails[i], "\n");
    }
    return StepSecondsOf(log);
  };
  EXPECT_THAT(with({"", "", ""}), ElementsAre(0, 0, 0));
  EXPECT_THAT(with({"time 200ms", "time 100 ms", "dt: 0.3s"}), ElementsAre(0.2, 1, 3));
  EXPECT_THAT(with({"4 it/s", "(2.0 s/it)", "steps/sec: 5"}), ElementsAre(0.25, 20, 2));
  EXPECT_THAT(with({"耗时：0.5秒", "耗时：200毫秒"}), ElementsAre(0.5, 2));
  EXPECT_THAT(with({"elapsed 10.0s", "elapsed 15.0s", "elapsed 1m 5s"}), ElementsAre(1, 5, 50));
  EXPECT_THAT(with({"900 tokens/s", "800 tokens/s"}), ElementsAre(0, 0));
  EXPECT_THAT(StepSecondsOf("Thu Jun 20 23:59:58 2024 step 1 loss 2.5\n00:00:01 step 2 loss 2.5"),
              ElementsAre(0, 3));
  // A time that only grows is a total.
  EXPECT_EQ(with({"time 5", "time 10", "time 15", "time 20", "time 25"}).back(), 5);
  EXPECT_EQ(with({"time 60", "time 61", "time 62", "time 63", "time 64"}).back(), 640);
}

TEST(ProgressTest, ASlowdownShowsThoughABarPrintsItsMeanSpeed) {
  std::string log;
  double elapsed_s = 0;
  for (int step = 1; step <= 300; ++step) {
    elapsed_s += step <= 200 ? 0.1 : 0.3;
    const int whole_s = static_cast<int>(elapsed_s + 1e-6);
    absl::StrAppendFormat(&log, "Epoch 0: 5%%|#| %d/900 [00:%02d<00:30, %.2fit/s, loss=%d.5]\r",
                          step, whole_s, step / elapsed_s, step);
  }
  const std::vector<double> seconds = StepSecondsOf(log);
  ASSERT_EQ(seconds.size(), 300);
  EXPECT_THAT(std::vector(seconds.begin() + 10, seconds.begin() + 200),
              Each(DoubleNear(0.1, 0.02)));
  std::vector<double> slow(seconds.begin() + 220, seconds.end());
  std::ranges::sort(slow);
  EXPECT_NEAR(slow[slow.size() / 4], 0.3, 0.05);
}

TEST(ProgressTest, NamesAreLimitedButTheLossIsKept) {
  std::string text;
  for (int i = 0; i < 300; ++i) absl::StrAppend(&text, "step ", i, " acc_", i, " 0.5 loss 2.5\n");
  const ParsedLog log(RuleSet::Presets(), text);
  EXPECT_THAT(log.problems(), ElementsAre("too_many_names x44 at 257"));
  EXPECT_EQ(log.sink.entries.size(), 300 + 256 + 300);
}

TEST(ProgressTest, AUsersRulesComeFirstAndTheirRolesApply) {
  const ParsedLog ruled(
      CompileRulesOrFail("{presets: [general], rules: [{match: warm, instant: warm}]}"),
      "warm step 1 loss 9.5\nstep 2 loss 2.5");
  EXPECT_THAT(ruled.roles(), ElementsAre("warm:", "step:step", "loss:loss"));
  const ParsedLog named(CompileRulesOrFail("roles: [{role: loss, name: '^elbo$'}]"),
                        "step 1 elbo 9.5\nstep 2 elbo 8.5\nstep 3 elbo 7.5");
  EXPECT_THAT(named.roles(), ElementsAre("step:step", "elbo:loss", "step:step", "elbo:loss"));
}

// Lines of all kinds, shuffled and damaged.
TEST(ProgressTest, EventsDoNotDependOnSavingBetweenLines) {
  std::vector<std::string> lines;
  for (const auto& [log, course] : kSpellings) lines.push_back(absl::StrCat(log, "\n"));
  for (const auto& [log, course] : kCourses) lines.push_back(absl::StrCat(log, "\n"));
  for (int seed = 0; seed < 5; ++seed) {
    std::mt19937 random(seed);
    std::ranges::shuffle(lines, random);
    std::string whole;
    LogParser parser(RuleSet::Presets());
    RecordingLogSink sink;
    for (std::string line : lines) {
      if (random() % 4 == 0) line.erase(random() % (line.size() - 1), 1);
      whole += line;
      ASSERT_EQ(parser.Feed(line, ContextOfLogDay(), sink), line.size());
      parser = LogParser::Restore(RuleSet::Presets(), parser.Save()).value();
    }
    EXPECT_EQ(sink.Describe(parser.layout()), ParsedLog(RuleSet::Presets(), whole).events())
        << "seed " << seed;
  }
}

}  // namespace
}  // namespace tracectl
