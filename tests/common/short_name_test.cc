#include "present/short_name.h"

#include "gtest/gtest.h"

namespace tracectl {
namespace {

constexpr std::pair<const char*, const char*> kKernelNames[] = {
    {"void (anonymous namespace)::softmax_warp_forward<float, 10, false>(float*, int)",
     "softmax_warp_forward"},
    {"void at::native::vectorized_elementwise_kernel<4, at::native::FillFunctor<long>, "
     "std::array<char*, 1ul> >(int, at::native::FillFunctor<long>)",
     "vectorized_elementwise_kernel<FillFunctor>"},
    {"void at::native::elementwise_kernel<128, 2, at::native::gpu_kernel_impl_nocast<at::native::"
     "BUnaryFunctor<float, c10::Half, at::native::binary_internal::MulFunctor<float> > >(at::"
     "TensorIteratorBase&)::{lambda(int)#1}>(int)",
     "elementwise_kernel<MulFunctor>"},
    {"void at::native::reduce_kernel<512, 1, at::native::ReduceOp<c10::BFloat16, at::native::"
     "MeanOps<float>, unsigned int, 4> >(int)",
     "reduce_kernel<MeanOps>"},
    {"void cutlass::Kernel2<cutlass_80_gemm_64x64_tn>(cutlass_80_gemm_64x64_tn::Params)",
     "Kernel2<cutlass_80_gemm_64x64_tn>"},
    {"std::enable_if<!(false), void>::type internal::gemvx::kernel<int, true>(Params<float>)",
     "internal::gemvx::kernel"},
    {"ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)",
     "ncclDevKernel_AllReduce_Sum_f32_RING_LL"},
    {"_ZN3hip10activation11silu_kernelI14__hip_bfloat16EEvPS3_i", "silu_kernel"},
    {"_Z9vectorAddPfS_i", "vectorAdd"},
    {"void flash::flash_fwd_kernel<Flash_fwd_kernel_traits<128, 64, cutlass::bflo",
     "flash_fwd_kernel"},
};

TEST(ShortenName, KeepsWhatTellsKernelsApart) {
  for (const auto& [name, shortened] : kKernelNames) EXPECT_EQ(ShortenName(name), shortened);
}

TEST(ShortenName, LeavesOtherNamesAlone) {
  for (const char* name :
       {"", "aten::mm", "step(3)", "wait for load()", "Memcpy HtoD (Pageable -> Device)",
        "model.py(12): forward", "<built-in method relu of type object at 0x7f>", "前向(第 1 层)",
        "autograd::engine::evaluate_function: torch::autograd::CppNode<Fused>", "a < b", "_Zoo",
        "_Z99999999999999999999999x", "void", ">>>(", "void <>()"}) {
    EXPECT_EQ(ShortenName(name), name);
  }
}

TEST(ShortenName, TakesNamesCutAnywhere) {
  for (const auto& [whole, shortened] : kKernelNames) {
    for (std::string name = whole; !name.empty(); name.pop_back()) {
      const std::string result = ShortenName(name);
      // It may know less, but it never names another function.
      EXPECT_TRUE(result == name || name.starts_with("_Z") ||
                  std::string(shortened).starts_with(result))
          << name << " -> " << result;
    }
  }
}

}  // namespace
}  // namespace tracectl
